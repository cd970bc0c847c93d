# Starting Python, which happens at the first call that needs it.

# The state of this session: the chosen `extras`, the started `python`, and the `examples` that have been simulated.
the <- new.env(parent = emptyenv())

oldest_python <- "3.11"

#' Choose the optional parts
#'
#' Call this before any other function. It decides what goes into the Python environment that the package provides.
#'
#' @param runtime Where pretrained networks run: `"cpu"`, `"gpu"` (NVIDIA's CUDA), or `"none"` to leave them out.
#' @param train Whether to add PyTorch, which `bm_fit(method = "cnn")` needs. It is a large download.
#' @param render Whether to add Mitsuba, which [bm_render()] needs.
#' @param dask Whether to add Dask, which a `scheduler` needs.
#' @return The names of the extras, invisibly.
#' @examples
#' try(bm_use("cpu"))
#' @export
bm_use <- function(runtime = c("cpu", "gpu", "none"), train = FALSE, render = FALSE, dask = FALSE) {
  runtime <- tryCatch(match.arg(runtime), error = function(error) {
    abort(sprintf("`runtime` must be one of 'cpu', 'gpu', 'none'; not %s.", first_line_of_code(runtime)))
  })
  check_flag(train, "train")
  check_flag(render, "render")
  check_flag(dask, "dask")

  wanted <- c(cpu = runtime == "cpu", gpu = runtime == "gpu", train = train, render = render, dask = dask)
  extras <- names(wanted)[wanted]
  if (!is.null(the$python) && !identical(extras, chosen_extras())) {
    abort("Python has started already. Restart R, and call bm_use() first.", "setup")
  }
  the$extras <- extras
  invisible(extras)
}

chosen_extras <- function() {
  if (is.null(the$extras)) "cpu" else the$extras
}

# A list of the `bridge`, which is the module pybiomass.r.reticulate, and the `shared` R functions that it ships.
python <- function() {
  if (is.null(the$python)) {
    the$python <- start_python()
  }
  the$python
}

start_python <- function() {
  needed <- requirement()
  declare_requirement(needed)
  config <- tryCatch(reticulate::py_config(), error = function(error) {
    abort(paste("Python could not be set up.", conditionMessage(error)), "setup")
  })
  bridge <- import_bridge(config, needed)

  shared <- new.env(parent = baseenv())
  for (path in bridge$R_FILES) {
    sys.source(path, shared)
  }
  reg.finalizer(the, function(state) try(bridge$at_exit(), silent = TRUE), onexit = TRUE)
  list(bridge = bridge, shared = shared)
}

# reticulate provides what is declared only where it provides Python too. One that the user has chosen is left alone.
declare_requirement <- function(needed) {
  already_there <- reticulate::py_available() && reticulate::py_module_available("pybiomass")
  if (is.null(needed) || already_there) {
    return(invisible())
  }
  # If this fails, so does the import, with a message that says what to do.
  try(suppressWarnings(reticulate::py_require(needed, python_version = paste0(">=", oldest_python))), silent = TRUE)
}

import_bridge <- function(config, needed) {
  bridge <- tryCatch(reticulate::import("pybiomass.r.reticulate"), error = function(error) {
    abort_unusable(config, sprintf("cannot load pybiomass (%s)", python_cause(error)), needed)
  })
  if (bridge$VERSION != utils::packageVersion("pybiomass")) {
    abort_unusable(config, sprintf("has pybiomass %s, which is not this package's version", bridge$VERSION), needed)
  }
  bridge
}

# The line of a Python traceback that names the error.
python_cause <- function(error) {
  lines <- unlist(strsplit(conditionMessage(error), "\n"))
  causes <- grep("Error", lines, value = TRUE)
  if (length(causes) == 0) "unknown cause" else utils::tail(causes, 1)
}

abort_unusable <- function(config, problem, needed) {
  abort(sprintf("The Python at %s %s.\n%s", config$python, problem, remedy(config, needed)), "setup")
}

remedy <- function(config, needed) {
  if (config$version < oldest_python) {
    return(sprintf("Choose Python %s or later, or choose none so that one is provided.", oldest_python))
  }
  if (is.null(needed)) {
    return("Say where your clone is, with options(pybiomass.source = \"path/to/pybiomass\"), in a new R session.")
  }
  sprintf("Run this in a terminal, then restart R:\n  \"%s\" -m pip install \"%s\"", config$python, needed)
}
