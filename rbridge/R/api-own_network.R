# Written by tools/generate.py from the Python package. Change it there.

#' Use your own ONNX network as a mass model or a classifier
#'
#' @param path The network, with its weights in it. It takes float32 images of `[batch, 3, side, side]`, in RGB order.
#' @param card A JSON file or a list; by default the .json file beside the network. It has `task` ("regressor" or
#'   "classifier") and `input` (`side`, `mean` and `std`, and optionally `span_px`, the image pixels across one input).
#'   A regressor has `output` ("log", "log10" or "linear"), `unit`, and optionally `residual_sd` (of the natural log)
#'   and `mass_type`. A classifier has `classes` and `output` ("logits" or "probabilities").
#' @param max_frames,device As for [bm_fit()].
#' @return A mass model or a classifier. Nothing is known of its accuracy on your animals until you check it.
#' @examples
#' card <- list(task = "regressor", output = "log", unit = "mg",
#'              input = list(side = 224, mean = 0.5, std = 0.25))
#' if (file.exists("my-network.onnx")) bm_from_onnx("my-network.onnx", card)
#' @export
bm_from_onnx <- function(path, card = NULL, max_frames = 8, device = "auto") {
  forward("from_onnx")
}
