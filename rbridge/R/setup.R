the <- new.env(parent = emptyenv())

# This runs at installation, in the package's source folder. R CMD INSTALL records nothing else of where that was.
installed_from <- normalizePath("..", winslash = "/")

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
  wanted <- Filter(isTRUE, list(train = train, render = render, dask = dask))
  extras <- c(setdiff(match.arg(runtime), "none"), names(wanted))
  if (!is.null(the$python) && !identical(extras, chosen_extras())) {
    abort("Python has started already. Restart R, and call bm_use() first.", "setup")
  }
  the$extras <- extras
  invisible(extras)
}

chosen_extras <- function() {
  if (is.null(the$extras)) "cpu" else the$extras
}

is_clone <- function(folder) {
  file.exists(file.path(folder, "pybiomass", "__init__.py"))
}

# Where the Python package of this very version is. It is on no index, so its name alone must never be asked for.
python_source <- function(about = utils::packageDescription("pybiomass"), chosen = getOption("pybiomass.source")) {
  if (!is.null(chosen) && !is_clone(chosen)) {
    return(chosen)
  }
  url <- about$RemoteUrl
  if (identical(about$RemoteType, "github")) {
    url <- sprintf("https://github.com/%s/%s", about$RemoteUsername, about$RemoteRepo)
  }
  if (is.null(chosen) && !is.null(url) && !identical(about$RemoteType, "local") && !is.null(about$RemoteSha)) {
    url <- sub("^([^/@:]+@[^/:]+):", "ssh://\\1/", url)
    url <- sub("^file:///", "file://localhost/", if (dir.exists(url)) file_url(url) else url) # older pips need a host
    return(sprintf("git+%s@%s", url, about$RemoteSha))
  }
  local <- c(url, sub("^local::", "", about$RemotePkgRef))
  clones <- Filter(is_clone, c(chosen, local, dirname(as.character(local)), installed_from))
  if (length(clones)) file_url(clones[[1]])
}

file_url <- function(folder) {
  parts <- strsplit(enc2utf8(normalizePath(folder, winslash = "/")), "/")[[1]]
  escaped <- gsub("%3A", ":", utils::URLencode(parts, reserved = TRUE, repeated = TRUE))
  paste0("file:///", sub("^/", "", paste(escaped, collapse = "/")))
}

requirement <- function(source = python_source()) {
  extras <- if (length(chosen_extras())) sprintf("[%s]", paste(chosen_extras(), collapse = ",")) else ""
  if (!is.null(source)) sprintf("pybiomass%s@%s", extras, source)
}

# Starts Python, and returns the bridge with the R functions that it ships.
python <- function() {
  if (is.null(the$python)) {
    bridge <- import_bridge()
    shared <- new.env(parent = baseenv())
    for (path in bridge$R_FILES) sys.source(path, shared)
    # reticulate skips Python's exit handlers, and without its own Mitsuba aborts R as it quits.
    reg.finalizer(the, function(the) try(bridge$at_exit(), silent = TRUE), onexit = TRUE)
    the$python <- list(bridge = bridge, call = bridge$call, shared = shared)
  }
  the$python
}

import_bridge <- function() {
  needed <- requirement()
  if (!is.null(needed) && !(reticulate::py_available() && reticulate::py_module_available("pybiomass"))) {
    # This installs nothing into a Python that the user has chosen.
    try(suppressWarnings(reticulate::py_require(needed, python_version = ">=3.11")), silent = TRUE)
  }
  config <- tryCatch(reticulate::py_config(), error = function(error) {
    abort(paste("Python could not be set up.", conditionMessage(error)), "setup")
  })
  bridge <- tryCatch(reticulate::import("pybiomass.r.reticulate"), error = function(error) {
    cause <- grep("Error", strsplit(conditionMessage(error), "\n")[[1]], value = TRUE)
    cannot_use(config, sprintf("cannot load pybiomass (%s)", utils::tail(c("unknown cause", cause), 1)), needed)
  })
  if (bridge$VERSION != utils::packageVersion("pybiomass")) {
    cannot_use(config, sprintf("has pybiomass %s, which is not this package's version", bridge$VERSION), needed)
  }
  bridge
}

cannot_use <- function(config, problem, needed) {
  mend <- if (config$version < "3.11") {
    "Choose Python 3.11 or later, or choose none so that one is provided."
  } else if (is.null(needed)) {
    "Say where your clone is, with options(pybiomass.source = \"path/to/pybiomass\"), in a new R session."
  } else {
    sprintf("Run this in a terminal, then restart R:\n  \"%s\" -m pip install \"%s\"", config$python, needed)
  }
  abort(sprintf("The Python at %s %s.\n%s", config$python, problem, mend), "setup")
}
