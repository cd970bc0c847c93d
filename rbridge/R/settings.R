# Python copies the environment variables as it starts. pybiomass/r/settings.py keeps that copy in step with R's.

send_settings <- function() {
  settings <- python()$settings
  variables <- Sys.getenv()
  if (identical(variables, the$variables)) {
    return(invisible())
  }
  values <- Sys.getenv(setdiff(names(variables), ""), names = TRUE) # Windows has some with no name
  if (.Platform$OS.type == "windows") {
    values <- enc2utf8(values)
  }
  settings$adopt(lapply(values, charToRaw))
  the$variables <- variables
}

# The value of `code`, which runs with these environment variables. NA removes one.
with_variables <- function(variables, code) {
  before <- Sys.getenv(names(variables), unset = NA, names = TRUE)
  on.exit(set_variables(before[names(variables)]))
  set_variables(variables)
  code
}

set_variables <- function(variables) {
  for (name in names(variables)) {
    if (is.na(variables[[name]])) Sys.unsetenv(name) else do.call(Sys.setenv, as.list(variables[name]))
  }
}
