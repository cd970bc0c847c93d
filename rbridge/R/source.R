# Where the Python package of this very version is. It is on no index, so its name alone must never be asked for.

# This runs at installation, in the package's source folder. R CMD INSTALL records nothing else of where that was.
installed_from <- normalizePath("..", winslash = "/")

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

# The source that the user has `chosen`, or else the commit or the clone that remotes recorded `about` this package.
python_source <- function(about = utils::packageDescription("pybiomass"), chosen = getOption("pybiomass.source")) {
  if (!is.null(chosen)) {
    return(if (is_clone(chosen)) file_url(chosen) else chosen)
  }
  url <- remote_url(about)
  from_git <- !is.null(url) && !is.null(about$RemoteSha) && !identical(about$RemoteType, "local")
  if (from_git) {
    return(sprintf("git+%s@%s", url_for_pip(url), about$RemoteSha))
  }
  # The recorded folder is the clone, or rbridge/ inside it.
  recorded <- as.character(c(url, sub("^local::", "", about$RemotePkgRef)))
  clones <- Filter(is_clone, c(recorded, dirname(recorded), installed_from))
  if (length(clones) == 0) NULL else file_url(clones[[1]])
}

remote_url <- function(about) {
  if (identical(about$RemoteType, "github")) {
    return(sprintf("https://github.com/%s/%s", about$RemoteUsername, about$RemoteRepo))
  }
  about$RemoteUrl
}

# git also takes a folder, or user@host:path. pip takes neither, and older pips need a host even in a file's URL.
url_for_pip <- function(url) {
  if (dir.exists(url)) {
    url <- file_url(url)
  }
  url <- sub("^([^/@:]+@[^/:]+):", "ssh://\\1/", url)
  sub("^file:///", "file://localhost/", url)
}

is_clone <- function(folder) {
  file.exists(file.path(folder, "pybiomass", "__init__.py"))
}

file_url <- function(folder) {
  path <- enc2utf8(normalizePath(folder, winslash = "/"))
  parts <- unlist(strsplit(path, "/"))
  escaped <- utils::URLencode(parts, reserved = TRUE, repeated = TRUE)
  escaped <- gsub("%3A", ":", escaped) # a drive letter keeps its colon
  paste0("file:///", sub("^/", "", paste(escaped, collapse = "/")))
}
