# Written by tools/generate.py from the Python package. Change it there.

#' Choose how images are measured and shown to networks, for all later calls. With no arguments it is undone
#'
#' @param cache A folder in which results are kept. Interrupted work then resumes, and unchanged images are not read
#'   again.
#' @param scheduler The address of a Dask scheduler, such as "tcp://node1:8786", to do the work on. It needs the `dask`
#'   extra, and workers that have this version of pybiomass and see the images at the same paths.
#' @return Nothing.
#' @examples
#' bm_configure(cache = tempfile())
#' bm_configure()
#' @export
bm_configure <- function(cache = NULL, scheduler = NULL) {
  result <- forward("configure")
  invisible(result)
}
