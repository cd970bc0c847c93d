# Starting Python, which happens at the first call that needs it.

# The state of this session: the chosen `extras`, the started `python`, the environment `variables` that it was last
# sent, and the `examples` that have been simulated.
the <- new.env(parent = emptyenv())

oldest_python <- "3.13"

# The latest Python for which this computer has ONNX Runtime. macOS 14 is Darwin 23.
provided_python <- function(system = Sys.info(), processor = R.version$arch) {
  is_mac <- system[["sysname"]] == "Darwin"
  is_older_mac <- is_mac && (processor == "x86_64" || numeric_version(system[["release"]]) < "23")
  if (is_older_mac) ">=3.13,<3.14" else ">=3.14,<3.15"
}

#' Choose the optional parts
#'
#' Call this before any other function. It decides what goes into the Python environment that the package provides.
#'
#' @param runtime Where pretrained networks run: `"cpu"`, `"gpu"` (NVIDIA's CUDA), or `"none"` to leave them out.
#' @param train Whether to add PyTorch, which `bm_fit(method = "cnn")` needs. It is a large download, and does not
#'   exist for Intel Macs.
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
  check_available(extras)
  if (!is.null(the$python) && !identical(extras, chosen_extras())) {
    abort("Python has started already. Restart R, and call bm_use() first.", "setup")
  }
  the$extras <- extras
  invisible(extras)
}

check_available <- function(extras, system = Sys.info()[["sysname"]], processor = R.version$arch) {
  if (system != "Darwin") {
    return(invisible())
  }
  if ("gpu" %in% extras) {
    abort("A Mac has no CUDA, so `runtime` must be 'cpu' or 'none'.", "setup")
  }
  if ("train" %in% extras && processor == "x86_64") {
    abort("PyTorch is no longer built for Intel Macs. Train on another computer: the saved model runs here.", "setup")
  }
}

chosen_extras <- function() {
  if (is.null(the$extras)) "cpu" else the$extras
}

# A list of the `bridge` and the `settings`, which are modules in pybiomass.r, and the `shared` R functions it ships.
python <- function() {
  if (is.null(the$python)) {
    the$python <- start_python()
  }
  the$python
}

start_python <- function() {
  needed <- requirement()
  declare_requirement(needed)
  ask_for_utf8()
  config <- tryCatch(with_variables(no_leftovers(), reticulate::py_config()), error = function(error) {
    abort(paste("Python could not be set up.", conditionMessage(error), setup_hint(), sep = "\n"), "setup")
  })
  bridge <- import_bridge(config, needed)
  settings <- import_ours("pybiomass.r.settings", config, needed)
  note_other_code(dirname(dirname(bridge$`__file__`)), remedy(config, needed))

  shared <- new.env(parent = baseenv())
  for (path in bridge$R_FILES) {
    sys.source(path, shared)
  }
  reg.finalizer(the, function(state) try(bridge$at_exit(), silent = TRUE), onexit = TRUE)
  list(bridge = bridge, settings = settings, shared = shared)
}

setup_hint <- function() {
  home_has_accent <- any(as.integer(charToRaw(path.expand("~"))) > 127)
  if (home_has_accent && !l10n_info()[["UTF-8"]]) {
    return("Your home folder's name needs an R that runs in UTF-8: set LANG, or on Windows use R 4.2 or later.")
  }
  "The first call downloads Python and its libraries. Later ones need no connection after Sys.setenv(UV_OFFLINE = 1)."
}

# reticulate reads Python's path from what Python writes, which on Windows is in a legacy code page. That garbles any
# accent in the user's name, for an R that reads UTF-8.
ask_for_utf8 <- function() {
  if (l10n_info()[["UTF-8"]] && !nzchar(Sys.getenv("PYTHONUTF8"))) {
    Sys.setenv(PYTHONUTF8 = "1")
  }
}

# The environment variables that hide from reticulate the Pythons that it would take though nobody chose them: RStudio's
# fallback, and an r-reticulate environment from earlier work. The rest of its search, for a real choice, is unchanged.
no_leftovers <- function() {
  wants_none_provided <- tolower(Sys.getenv("RETICULATE_USE_MANAGED_VENV")) %in% c("false", "0", "no")
  chose_by_name <- nzchar(Sys.getenv("RETICULATE_PYTHON_ENV"))
  if (wants_none_provided || chose_by_name) {
    return(character())
  }
  c(RETICULATE_PYTHON_FALLBACK = NA, RETICULATE_VIRTUALENV_ROOT = tempfile("no-environments"))
}

# reticulate provides what is declared only where it provides Python too. One that the user has chosen is left alone.
declare_requirement <- function(needed) {
  already_there <- reticulate::py_available() && reticulate::py_module_available("pybiomass")
  if (is.null(needed) || already_there) {
    return(invisible())
  }
  versions <- if (reticulate::py_available()) paste0(">=", oldest_python) else provided_python()
  # If this fails, so does the import, with a message that says what to do.
  try(suppressWarnings(reticulate::py_require(needed, python_version = versions)), silent = TRUE)
}

import_bridge <- function(config, needed) {
  bridge <- import_ours("pybiomass.r.reticulate", config, needed)
  ours <- format(utils::packageVersion("pybiomass"))
  if (bridge$VERSION == ours) {
    return(bridge)
  }
  problem <- sprintf("has pybiomass %s, but this package is %s", bridge$VERSION, ours)
  python_is_newer <- utils::compareVersion(bridge$VERSION, ours) > 0
  abort_unusable(config, problem, if (python_is_newer) how_to_reinstall() else remedy(config, needed))
}

import_ours <- function(module, config, needed) {
  tryCatch(reticulate::import(module), error = function(error) {
    lacks_dll <- grepl("DLL load failed", conditionMessage(error), fixed = TRUE)
    problem <- sprintf("cannot load pybiomass (%s)", python_cause(error))
    abort_unusable(config, problem, if (lacks_dll) visual_cpp else remedy(config, needed))
  })
}

visual_cpp <- paste(
  "That usually means that the Microsoft Visual C++ runtime is missing or old:",
  "install https://aka.ms/vs/17/release/vc_redist.x64.exe, and restart R."
)

# The line of a Python traceback that names the error.
python_cause <- function(error) {
  lines <- unlist(strsplit(conditionMessage(error), "\n"))
  causes <- grep("Error", lines, value = TRUE)
  if (length(causes) == 0) "unknown cause" else utils::tail(causes, 1)
}

abort_unusable <- function(config, problem, advice) {
  abort(sprintf("The Python at %s %s.\n%s", config$python, problem, advice), "setup")
}

remedy <- function(config, needed) {
  if (is.null(needed)) {
    return(paste("The clone that this package came from was not found.", how_to_reinstall()))
  }
  if (isTRUE(config$ephemeral)) {
    return("Restart R, and call pybiomass before anything else that uses Python.")
  }
  chosen_by <- if (is.null(config$forced)) "code that started Python earlier" else config$forced
  provided <- sprintf(
    "That Python was chosen by %s. To have one provided, restart R and first run %s.",
    chosen_by, "Sys.setenv(RETICULATE_PYTHON = \"managed\")"
  )
  if (config$version < oldest_python) {
    return(sprintf("Choose Python %s or later.\n%s", oldest_python, provided))
  }
  command <- sprintf("\"%s\" -m pip install \"%s\"", config$python, needed)
  sprintf("Run this in a terminal, then restart R:\n  %s\n%s", command, provided)
}
