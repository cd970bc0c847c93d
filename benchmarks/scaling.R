# The R half of scaling.py, which runs it in the folder of inputs. It prints the seconds of each call in calls.json.
library(pybiomass)
options(pybiomass.progress = FALSE, warn = -1)
png(tempfile())

# An argument is one or more plain values, or a list that names the file of a `table` or a `model`.
opened <- function(argument) {
  if (is.null(names(argument))) {
    return(unlist(argument))
  }
  if (is.null(argument$table)) bm_load(argument$model) else bm_read_table(argument$table)
}

forget_network_outputs <- function() {
  reticulate::py_run_string("from pybiomass.deep.network import REMEMBERED; REMEMBERED.clear()")
}

call_and_draw <- function(name, arguments) {
  result <- do.call(name, arguments)
  if (inherits(result, "bm_figure")) {
    print(result)
  }
}

# Start Python and load its libraries before anything is timed.
print(bm_plot_masses(bm_read_table("specimens.csv")))

for (call in jsonlite::read_json("calls.json")) {
  arguments <- lapply(c(call$positional, call$named), opened)
  forget_network_outputs()
  took <- system.time(call_and_draw(call$name, arguments))
  cat(took[["elapsed"]], "\n")
}
