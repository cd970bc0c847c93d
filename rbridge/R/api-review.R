# Written by tools/generate.py from the Python package. Change it there.

#' Rank frames by how unlike the rest of their specimen or taxon they look: bubbles, forceps, loose legs
#'
#' @param frames A table with `path` and `specimen`, and `taxon` and `camera` where they are known.
#' @param encoder,device,weights As for [bm_fit()].
#' @return `frames`, oddest first, with `rank`. `odd_in_specimen` is a frame's distance from the median of its specimen
#'   and camera, and `odd_in_taxon` its distance from the nearest other specimens of its taxon. Each is a multiple of
#'   the usual distance, and `oddness` is the larger. Frames that cannot be judged come last.
#' @examples
#' frames <- bm_example(30, images = TRUE)$frames
#' head(bm_rank_frames(head(frames, 60))[c("specimen", "path", "oddness")])
#' @export
bm_rank_frames <- function(frames, encoder = "resnet18", device = "auto", weights = NULL) {
  forward("rank_frames")
}
