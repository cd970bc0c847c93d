# Written by tools/generate.py from the Python package. Change it there.

#' Fit a mass model to the weighed rows of a table
#'
#' With no formula, log mass is fitted to log area and, where there is a sign of it, log speed: by partial pooling if
#' there are at least three taxa, and by OLS otherwise. `glance()` says which, and why.
#'
#' @param data A specimens table, or with `formula` any table. Rows with missing values are counted and left out.
#' @param formula A formula in lme4's notation, such as "log(mass_mg) ~ log(length_mm) + (log(length_mm) | taxon)".
#' @param method "ols" or "mixed"; by default the table or the formula decides. "deep" corrects the default model from
#'   the images, with a pretrained network. "cnn" trains the main paper's network, and needs the `train` extra.
#' @param by The column of groups: one line for each under "ols", the random effects' group under "mixed".
#' @param speed Whether to use the sinking speed. By default it is used if enough weighed animals have one.
#' @param reml Whether a mixed model is fitted by REML, or by maximum likelihood.
#' @param robust Whether to limit the pull of outliers, by Huber's method.
#' @param batch A column that names the batch of rows weighed together; their response holds the batch's total. A
#'   specimens table's batches are used without it.
#' @param censored A true-or-false column that marks the rows whose response is an upper limit. A specimens table's
#'   limits are used without it.
#' @param mass_type "dry", "ash-free" or "wet". It is recorded, and rows whose `mass_type` differs are flagged.
#' @param ethanol_pct The strength of the ethanol. It is recorded, and rows whose `ethanol_pct` differs are flagged.
#' @param frames The frames table, for "deep" and "cnn". Like the arguments below, it is for those two methods alone.
#' @param encoder For "deep": "efficientnet_b0" (the default), "resnet18" or "dinov2_small". For "cnn": any of timm's
#'   networks, "resnet18" by default.
#' @param max_frames How many frames of each specimen the network sees, evenly spaced within each camera.
#' @param split A column whose rows stay together when specimens are held out, such as the individual.
#' @param seed The same seed holds out the same specimens.
#' @param device "auto", "cpu" or "cuda".
#' @param weights A folder that holds the encoder's weights, as resnet18.safetensors and so on. By default they are
#'   downloaded from Hugging Face, once.
#' @param ... For "cnn". `network`: "metadata", "single" or "multi". `loss`: "log_l1", "log_l2", "log_percentage", "l1",
#'   "l2" or "percentage". `augmentation`: "flips", "rotation", "photometric" or "none". `head_layers`: 1 or 2. `side`
#'   (128), `epochs` (30), `batch_size` (32), `learning_rate` (0.0003), `validation_share` (0.2) and `pretrained`.
#'   `start_from`: a model, or its file, to fine-tune; `freeze` trains only the head. `checkpoint`: a folder, from which
#'   the same call resumes after an interruption. `target`: a frames table from another device, whose features are drawn
#'   towards these by an MMD loss of weight `mmd_weight` (1).
#' @return A model. A fit that fails is an error; a singular one is usable, and `glance()` says that it is singular.
#' @examples
#' specimens <- bm_example()$specimens
#' bm_fit(specimens)
#' bm_fit(specimens, method = "ols", by = "taxon")
#' specimens |> bm_fit(log(mass_mg) ~ log(area_px) + (log(area_px) | taxon))
#' @export
bm_fit <- function(data, formula = NULL, method = NULL, by = NULL, speed = NULL, reml = TRUE, robust = FALSE,
                   batch = NULL, censored = NULL, mass_type = NULL, ethanol_pct = NULL, frames = NULL, encoder = NULL,
                   max_frames = 8, split = NULL, seed = 0, device = "auto", weights = NULL, ...) {
  forward("fit")
}

#' Open a model saved from Python or R. No code in the file is run
#'
#' @param path The model file.
#' @param device,weights As for [bm_fit()], where the model looks at images.
#' @return A model.
#' @examples
#' path <- tempfile(fileext = ".pbm")
#' bm_save(bm_fit(bm_example()$specimens), path)
#' bm_load(path)
#' @export
bm_load <- function(path, device = "auto", weights = NULL) {
  forward("load")
}
