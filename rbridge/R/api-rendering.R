# Written by tools/generate.py from the Python package. Change it there.

#' Render meshes from all sides, as images to train on. It needs the [bm_render()] extra
#'
#' @param meshes A mesh, or a folder of them: OBJ (with its textures), PLY, STL or GLB. A subfolder's name is the taxon.
#'   A mesh that is broken or empty is named in a warning, and skipped.
#' @param folder A new or empty folder, for the images and frames.csv.
#' @param views The number of views. 92 gives the paper's angles, and any other number is spread evenly.
#' @param side The images' side, in pixels.
#' @param scale "standard" makes each mesh fill the image. "true" keeps one scale for all, which a mass model needs.
#' @param px_per_unit For "true", the pixels to one of the meshes' units. By default the largest mesh fills the image.
#' @param light The light's brightness, or "varied" for another brightness and direction in each view.
#' @param background A colour, such as "black" or "#234567", or "varied".
#' @param seed The same seed gives the same images.
#' @return A frames table in which each mesh is a specimen. `area_px` is the exact silhouette, and `volume` is in the
#'   mesh's own units, or missing if it is not closed.
#' @examples
#' # This needs bm_use(render = TRUE), and your own meshes.
#' if (dir.exists("meshes")) head(bm_render("meshes", tempfile(), views = 12))
#' @export
bm_render <- function(meshes, folder, views = 92, side = 224, scale = "standard", px_per_unit = NULL, light = 1,
                      background = "black", seed = 0) {
  forward("render")
}
