# Where the Python package of this very version is. It is on no index, so its name alone must never be asked for.

# What pip is to install, as in pybiomass[cpu]@git+URL@commit; NULL if the source is not known.
requirement <- function() {
  source <- python_source()
  if (is.null(source)) {
    return(NULL)
  }
  if (length(chosen_extras()) == 0) {
    return(sprintf("pybiomass@%s", source))
  }
  sprintf("pybiomass[%s]@%s", paste(chosen_extras(), collapse = ","), source)
}

# The source that the user has `chosen`, or else this package's `copy`, or else what was recorded `about` its origin.
python_source <- function(about = utils::packageDescription("pybiomass"), chosen = getOption("pybiomass.source"),
                          copy = source_copy) {
  if (!is.null(chosen)) {
    return(chosen_source(chosen))
  }
  if (!is.null(copy)) {
    return(file_url(system.file(copy$folder, package = "pybiomass")))
  }
  if (is_from_git(about)) {
    return(commit_for_pip(remote_url(about), about$RemoteSha))
  }
  clone <- find_clone(about)
  if (is.null(clone)) NULL else file_url(clone)
}

chosen_source <- function(chosen) {
  if (is_clone(chosen)) {
    return(file_url(chosen))
  }
  if (!grepl("://", chosen, fixed = TRUE) && !utils::file_test("-f", chosen)) {
    abort(sprintf("The option pybiomass.source is '%s', where there is no clone of pybiomass.", chosen), "setup")
  }
  chosen
}

is_from_git <- function(about) {
  !is.null(remote_url(about)) && !is.null(about$RemoteSha) && !identical(about$RemoteType, "local")
}

# The folder that remotes or pak recorded is the clone, or rbridge/ inside it. `others` are further places to look.
find_clone <- function(about, others = character()) {
  recorded <- as.character(c(remote_url(about), sub("^local::", "", about$RemotePkgRef)))
  Find(is_clone, c(recorded, dirname(recorded), others))
}

remote_url <- function(about) {
  if (identical(about$RemoteType, "github")) {
    return(sprintf("https://github.com/%s/%s", about$RemoteUsername, about$RemoteRepo))
  }
  about$RemoteUrl
}

# git also takes a folder, or user@host:path. pip takes neither, and older pips need a host even in a file's URL.
# NULL for a folder that is no longer there.
commit_for_pip <- function(url, commit) {
  if (dir.exists(url)) {
    url <- file_url(url)
  }
  url <- sub("^([^/@:]+@[^/:]+):", "ssh://\\1/", url)
  if (!grepl("://", url, fixed = TRUE)) {
    return(NULL)
  }
  sprintf("git+%s@%s", sub("^file:///", "file://localhost/", url), commit)
}

is_clone <- function(folder) {
  file.exists(file.path(folder, "pybiomass", "__init__.py"))
}

file_url <- function(folder) {
  path <- normalizePath(folder, winslash = "/")
  if (.Platform$OS.type == "windows") { # elsewhere a path is bytes, whatever the locale
    path <- enc2utf8(path)
  }
  parts <- unlist(strsplit(path, "/"))
  escaped <- utils::URLencode(parts, reserved = TRUE, repeated = TRUE)
  escaped <- gsub("%3A", ":", escaped) # a drive letter keeps its colon
  paste0("file:///", sub("^/", "", paste(escaped, collapse = "/")))
}
