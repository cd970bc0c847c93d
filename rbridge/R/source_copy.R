# The copy of the Python source that goes into the installed package, so that the two halves are of one commit whatever
# becomes of the clone. This file is read after source.R, whose functions it calls during installation.

# What Python's installer needs of a clone.
python_files <- function(clone) {
  c("pyproject.toml", "README.md", "LICENSE", files_in(clone, "pybiomass"), files_in(clone, "models"))
}

# The paths, from `root`, of the files in one of its folders.
files_in <- function(root, folder) {
  files <- list.files(file.path(root, folder), recursive = TRUE)
  file.path(folder, files[!grepl("__pycache__", files, fixed = TRUE)])
}

checksums <- function(root, files) {
  stats::setNames(tools::md5sum(file.path(root, files)), files)
}

# Returns the copy's `folder` inside the `package`, its `clone`, and the `checksums` of the code in both languages.
copy_source <- function(clone, package) {
  folder <- format(Sys.time(), "python-%Y%m%d%H%M%S") # a new name, or uv may reuse an earlier copy's environment
  files <- python_files(clone)
  targets <- file.path(package, folder, files)
  for (parent in unique(dirname(targets))) {
    dir.create(parent, recursive = TRUE, showWarnings = FALSE)
  }
  if (!all(file.copy(file.path(clone, files), targets, copy.mode = FALSE))) {
    stop(sprintf("The Python source could not be copied from '%s'.", clone), call. = FALSE)
  }
  code <- c("pyproject.toml", files_in(clone, "pybiomass"), files_in(clone, "rbridge/R"))
  list(folder = folder, clone = clone, checksums = checksums(clone, code))
}

# R CMD INSTALL runs this in the package's source folder. NULL where that has no clone, or where nothing is installed.
copy_at_installation <- function() {
  if (Sys.getenv("R_PACKAGE_NAME") != "pybiomass") {
    return(NULL)
  }
  about <- as.list(read.dcf("DESCRIPTION")[1, ])
  if (is_from_git(about)) {
    return(NULL)
  }
  clone <- find_clone(about, "..")
  if (is.null(clone)) NULL else copy_source(normalizePath(clone, winslash = "/"), Sys.getenv("R_PACKAGE_DIR"))
}

source_copy <- copy_at_installation()

# Says so if the Python package at `running`, or else the clone, is no longer the code that this package came with.
note_other_code <- function(running, remedy, copy = source_copy) {
  if (is.null(copy)) {
    return(invisible())
  }
  python_code <- copy$checksums[startsWith(names(copy$checksums), "pybiomass/")]
  if (has_changed(dirname(running), python_code)) {
    message(
      "The pybiomass in Python, at '", running, "', is not the code that this R package came with.\n",
      "* To update the R package: ", how_to_reinstall(), "\n",
      "* To give Python this package's code: ", remedy
    )
  } else if (is_clone(copy$clone) && has_changed(copy$clone, copy$checksums)) {
    message(
      "The clone has changed since pybiomass was installed from it, and the earlier code is still in use.\n",
      how_to_reinstall(copy$clone)
    )
  }
}

has_changed <- function(root, before) {
  !identical(checksums(root, names(before)), before)
}

# Without `force`, remotes skips a package whose version number is the same.
how_to_reinstall <- function(clone = "path/to/clone") {
  sprintf("Restart R, and run remotes::install_local(\"%s/rbridge\", force = TRUE).", clone)
}
