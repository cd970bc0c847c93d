# Written by tools/generate.py from the Python package. Change it there.

#' Align a frozen classifier or a "deep" model with the images of another device. No labels are needed
#'
#' For a network that was trained end to end, give `target` or `start_from` to [bm_fit()] or [bm_fit_classifier()].
#'
#' @param model A classifier fitted with method "frozen", or a mass model fitted with method "deep".
#' @param frames A frames table of at least 20 specimens from the new device, with `path` and `specimen`. A classifier
#'   also learns from any that have a label, in the column that it was fitted to.
#' @return A model for the new device. The one that was given is unchanged. It is returned as it is, with a warning, if
#'   the new images have no labels and either look like the old ones or leave a classifier unsure.
#' @section Notes:
#' The taxa may have any shares on the new device, but give it as many of them as you can. Nothing is held out there, so
#' check the result on some specimens that you know.
#'
#' @examples
#' frames <- bm_example(30, images = TRUE)$frames
#' classifier <- bm_fit_classifier(frames, encoder = "resnet18", max_frames = 2)
#' # In real use these frames are another device's.
#' glance(bm_adapt(classifier, frames[c("specimen", "path")]))
#' @export
bm_adapt <- function(model, frames) {
  forward("adapt")
}

#' Make a sample-by-taxon table of biomass, with zeros for absences, as vegan takes it
#'
#' @param model Any mass model.
#' @param specimens A row for each animal, with the model's predictors, `rows`, `columns`, and its weight where it has
#'   one.
#' @param rows The column, or columns, whose values name the table's rows, from `specimens` or from `samples`.
#' @param columns The column whose values name its columns; the taxon by default.
#' @param samples A sample sheet, with `sample`, `fraction` and `area_m2`. With it the values are densities, or
#'   whole-sample totals if it has no areas. The rows then come in the sheet's order, and an empty sample has a row of
#'   zeros.
#' @param use_weights Whether weighed animals count at their weight. If not, every animal is estimated.
#' @param frames The frames table, for a model that looks at images, or for `per_frame`.
#' @param per_frame Whether each animal is estimated from the median frame of each camera, in place of its mean size.
#' @return A data frame whose first columns are `rows`, and which has a column for each taxon. In R the `rows` become
#'   the row names. Several are joined there by "_", and are kept as a data frame in the attribute "keys".
#' @section Notes:
#' vegan pairs a matrix with its sample sheet by position, so give the sheet as `samples`. The rows follow the sheet's
#' rows even where its `sample` is a factor. With no sheet they follow a factor's levels, or else are sorted.
#'
#' @examples
#' example <- bm_example()
#' model <- bm_fit(example$specimens)
#' bm_biomass_matrix(model, example$specimens)
#'
#' # With the sheet, the rows are the sheet's, as vegan::adonis2(biomass ~ site, samples) needs.
#' samples <- read.csv(file.path(example$folder, "samples.csv"))
#' biomass <- bm_biomass_matrix(model, example$specimens, rows = c("site", "sample"), samples = samples)
#' attr(biomass, "keys")
#' @export
bm_biomass_matrix <- function(model, specimens, rows = "sample", columns = NULL, samples = NULL, use_weights = TRUE,
                              frames = NULL, per_frame = FALSE) {
  result <- forward("biomass_matrix")
  as_community_matrix(result)
}

#' List every weight that is unmatched, duplicated, zero, negative or not a number
#'
#' @param frames A frames or specimens table. It needs only `specimen`.
#' @param masses The weights sheet, as a file or a data frame; or a list of them.
#' @param corrections The corrections sheet. The weight of an animal that it leaves out is no problem, but spoils that
#'   of its batch.
#' @param unit "mg", "µg", "ug" or "g", needed where the sheet's header gives none.
#' @param mass_column The sheet's column of weights, needed where it has several.
#' @param specimen_column The sheet's column of names, needed where several could be it.
#' @param batch_column The sheet's column that names the animals that were weighed together, or FALSE if none does. It
#'   is needed where a column 'batch' could also be an oven load.
#' @param decimal "." or ",", needed where the sheet's numbers could be read both ways.
#' @param worksheet The worksheet, needed where a workbook holds several tables.
#' @return A data frame with `specimen`, `problem` and `value`; it has no rows if all is well.
#' @examples
#' weights <- data.frame(specimen = c("sim0001", "sim0002", "sim002"), mass_mg = c(0.2, 0, 0.1))
#' bm_check_masses(bm_example()$frames, weights)
#' @export
bm_check_masses <- function(frames, masses, corrections = NULL, unit = NULL, mass_column = NULL, specimen_column = NULL,
                            batch_column = NULL, decimal = NULL, worksheet = NULL) {
  forward("check_masses")
}

#' Accuracy, and each taxon's precision, recall and F1
#'
#' Precision is the share of those identified as a taxon that are of it. Recall is the share of a taxon that is
#' identified as it. F1 is their harmonic mean.
#'
#' @param held_out A table from [bm_cross_validate_classifier()], or any with `pred_taxon` and the true taxon. Rows that
#'   lack either are not counted.
#' @param truth The column of true taxa.
#' @return A data frame with a row for each `taxon`: its true count `n`, `precision`, `recall` and `f1`. A first row,
#'   "(all)", has the `accuracy`, its standard error `accuracy_se`, and the plain means of the taxa's scores. A taxon
#'   that was never predicted has no precision, and counts as 0 in that mean.
#' @section Notes:
#' Accuracy follows the commonest taxa, so read each taxon's recall too. The standard error takes the rows to be
#' independent, and is too small if one individual has several.
#'
#' @examples
#' bm_classification_metrics(data.frame(taxon = c("a", "a", "b"), pred_taxon = c("a", "b", "b")))
#' @export
bm_classification_metrics <- function(held_out, truth = "taxon") {
  forward("classification_metrics")
}

#' Accuracy against the number of specimens of each taxon: how many must be identified by hand?
#'
#' Each repeat sets a fifth of the specimens aside, fits to ever more of the rest, and tests every fit on that fifth.
#'
#' @param frames A table with a row for each image, with `path`, `specimen` and the label. Specimens with no label are
#'   left out.
#' @param label The column to learn.
#' @param sizes The numbers of specimens per taxon to try; a rarer taxon gives all that it has. By default, five sizes
#'   from 2 up to the median taxon's count.
#' @param repeats The number of random splits.
#' @param seed The same seed gives the same splits, whatever the order of the rows.
#' @param split A column, such as the individual or the site, whose specimens stay on one side of each split. `sizes`
#'   then counts its values, and not specimens.
#' @param ... Other arguments of [bm_fit_classifier()], such as `method` and `encoder`.
#' @return A data frame with a row for each `n_per_taxon`: the mean numbers of specimens `n_train` and `n_test`, the
#'   median `accuracy` with its 10th and 90th percentiles `accuracy_low` and `accuracy_high`, and `n_fits`, the number
#'   of repeats in which a classifier could be fitted.
#' @section Notes:
#' The curve flattens once the rarer taxa have given all that they have, which does not show that more would not help.
#'
#' @examples
#' frames <- bm_example(30, images = TRUE)$frames
#' bm_classifier_curve(frames, sizes = 2:3, repeats = 2, encoder = "resnet18", max_frames = 2)
#' @export
bm_classifier_curve <- function(frames, label = "taxon", sizes = NULL, repeats = 5, seed = 0, split = NULL, ...) {
  forward("classifier_curve")
}

#' Compare the predicted and the true masses of each group
#'
#' @param held_out A table from [bm_cross_validate()], or any with `pred_median` and the true values.
#' @param by The columns that make the groups; NULL for a single row.
#' @param predicted_by A column, such as "pred_taxon", that stands for the last of `by` on the predicted side. The KS
#'   test and the total then count misidentified animals where they were put (`n_predicted`). The correlations pair each
#'   animal of the true group with its own estimate, whatever it was taken for.
#' @param truth The column of true values: `observed`, or else `mass_mg`, by default.
#' @param level The coverage of the ratio's interval, from a paired bootstrap.
#' @param draws The number of bootstrap resamples. Rows that were split together are drawn together.
#' @param seed The same seed gives the same interval.
#' @return A data frame with the `by` columns, `n`, `ks_statistic` and `ks_p_value`, `pearson_r` and `pearson_p_value`,
#'   Lin's `concordance` (both on logs), the predicted over the true total as `total_ratio` with its limits, and a
#'   `message` that reads that ratio.
#' @section Notes:
#' The Kolmogorov-Smirnov test is given because "Computer vision-based estimation of invertebrate biomass" gives it. The
#' two samples are paired, so it has almost no power, and a large p-value is no evidence of agreement. Go by
#' `total_ratio` and its interval.
#'
#' @examples
#' bm_compare_groups(bm_cross_validate(bm_example()$specimens))
#' @export
bm_compare_groups <- function(held_out, by = "taxon", predicted_by = NULL, truth = NULL, level = 0.95, draws = 1000,
                              seed = 0) {
  forward("compare_groups")
}

#' Compare six ways of identifying the specimens of a target domain, such as photographs, from a source domain
#'
#' "source only" sees no target image. "adapted" sees them without labels: by a penalty on the maximum mean discrepancy
#' for method "cnn", and by [bm_adapt()] for "frozen". "fine-tuned" goes on from there with a subset of the target's
#' labels. "supplemented" adds that subset to the source. "target subset" and "target only" see no source. The test
#' specimens of both domains are set aside first, and no model sees them, with or without labels.
#'
#' @param source,target Frames tables, with `path`, `specimen` and the label.
#' @param label The column to learn, in both tables.
#' @param subset The share of the target's training specimens whose labels the subset has.
#' @param test_share The share of each domain's specimens that is set aside.
#' @param repeats The number of random splits.
#' @param seed The same seed gives the same splits.
#' @param split A column of both tables, such as the individual, whose specimens stay on one side of each split.
#' @param ... Other arguments of [bm_fit_classifier()], such as `method` and `encoder`.
#' @return A data frame with a row for each `regime`. `n_target_labels` is the mean number of the target's labels that
#'   it was given, and `n_target_test` of the target's specimens that it was tested on. `source_accuracy` and `accuracy`
#'   are its mean accuracy in the source and in the target, and `accuracy_low` and `accuracy_high` the range of the
#'   repeats in the target. `error_removed` is the share of the first regime's errors in the target that it does not
#'   make.
#' @section Notes:
#' The repeats share specimens, so their range understates the uncertainty. Where few specimens are tested, one animal
#' can reorder the regimes.
#'
#' @examples
#' frames <- bm_example(30, images = TRUE)$frames
#' cameras <- split(frames, frames$camera)
#' bm_compare_regimes(cameras[[1]], cameras[[2]], subset = 0.5, repeats = 1, encoder = "resnet18", max_frames = 1)
#' @export
bm_compare_regimes <- function(source, target, label = "taxon", subset = 0.25, test_share = 0.2, repeats = 3, seed = 0,
                               split = NULL, ...) {
  forward("compare_regimes")
}

#' Choose where images are measured and shown to networks, and whether the results are kept, for all later calls
#'
#' Each call replaces both settings, so a call with no arguments restores the defaults: this machine, and no cache.
#'
#' @param cache A folder in which to keep each image's results. Interrupted work then resumes, and unchanged images are
#'   not read again.
#' @param scheduler The address of a Dask scheduler, such as "tcp://node1:8786", to do the work on. It needs the "dask"
#'   extra, and workers that have this version of pybiomass and see the images at the same paths.
#' @return Nothing.
#' @section Notes:
#' A result is reused only while the image's path, size and times, the settings and pybiomass's code are unchanged, so a
#' folder that was moved or copied is measured again. The cache only grows, and is safe to delete.
#'
#' The scheduler is first contacted when there is work to do. It runs any code that it is sent, so keep it on a private
#' network. One machine needs no scheduler: all of its cores are used anyway.
#'
#' @examples
#' bm_configure(cache = tempfile())
#' bm_configure()
#' @export
bm_configure <- function(cache = NULL, scheduler = NULL) {
  result <- forward("configure")
  invisible(result)
}

#' Count each true taxon by what it was identified as
#'
#' @param held_out A table from [bm_cross_validate_classifier()], or any with `pred_taxon` and the true taxon. Rows that
#'   lack either are not counted.
#' @param truth The column of true taxa.
#' @return A data frame with a row for each pair of `taxon` and `pred_taxon`: their count `n`, and its `share` of the
#'   true taxon. [bm_plot_confusion()] draws it.
#' @examples
#' bm_confusion_matrix(data.frame(taxon = c("a", "a", "b"), pred_taxon = c("a", "b", "b")))
#' @export
bm_confusion_matrix <- function(held_out, truth = "taxon") {
  forward("confusion_matrix")
}

#' Estimate each weighed row from a model fitted without it
#'
#' @param data A specimens table with weights, or with `formula` any table that has the formula's columns.
#' @param formula A formula in lme4's notation. With none, the default model is tried.
#' @param folds The number of folds.
#' @param seed The same seed gives the same folds.
#' @param split A column whose rows stay together in one fold, such as the individual or the site. Rows of one
#'   `specimen`, and of one batch, always do.
#' @param stratify A column whose values are spread evenly over the folds; the model's taxon by default.
#' @param leave_out A column, such as "taxon", each of whose values is left out in turn, in place of random folds. A
#'   batch that has a member among those left out is not fitted to in that turn.
#' @param level The coverage of the intervals.
#' @param frames The frames table, for method = "deep" or "cnn", `identify` or `per_frame`.
#' @param identify Whether each row is also identified from `frames`, by a classifier fitted without it, and estimated
#'   as the taxon that it was taken for. That adds `pred_taxon`, `confidence` and `flag_unknown_taxon`.
#' @param per_frame Whether each animal is estimated from the median frame of each camera, in place of its mean size.
#' @param ... Other arguments of [bm_fit()].
#' @return `data` with `fold`, `split_unit` (a code for the rows that stayed together), the weight as `observed`, and
#'   the estimates `pred_median`, `pred_mean`, `pred_lower` and `pred_upper` with their flags. Rows that were not
#'   weighed have no estimate. [bm_metrics()] scores it.
#' @section Notes:
#' Random folds show the error for more animals like these. If one individual has several rows and is not named in
#' `split`, the error looks far smaller than it is. For a new taxon or site, use `leave_out`.
#'
#' @examples
#' head(bm_cross_validate(bm_example()$specimens, method = "mixed"))
#' @export
bm_cross_validate <- function(data, formula = NULL, folds = 5, seed = 0, split = NULL, stratify = NULL,
                              leave_out = NULL, level = 0.95, frames = NULL, identify = FALSE, per_frame = FALSE, ...) {
  forward("cross_validate")
}

#' Identify each labelled specimen by a classifier fitted without it
#'
#' @param frames A table with a row for each image, with `path`, `specimen` and the label. Specimens with no label are
#'   left out.
#' @param label The column to learn.
#' @param folds The number of folds. Each taxon is spread evenly over them.
#' @param seed The same seed gives the same folds, whatever the order of the rows.
#' @param split A column, such as the individual or the site, whose specimens stay together in one fold. The frames of
#'   one specimen always do.
#' @param ... Other arguments of [bm_fit_classifier()], such as `method` and `encoder`.
#' @return A data frame with a row for each labelled `specimen`: its true `taxon` (so named whatever `label` is), its
#'   `fold`, and `pred_taxon`, `confidence`, `novelty`, `provider`, `flag_unknown_taxon` and `flag_no_image` from the
#'   classifier's `predict()`. [bm_classification_metrics()] and [bm_confusion_matrix()] score it.
#' @section Notes:
#' The accuracy is too high if one individual appears as several specimens and `split` does not name it. A taxon with a
#' single specimen is always wrong, because the classifier that is asked about it has never seen that taxon.
#'
#' @examples
#' bm_example(30, images = TRUE)$frames |>
#'   bm_cross_validate_classifier(encoder = "resnet18", max_frames = 2) |>
#'   bm_classification_metrics()
#' @export
bm_cross_validate_classifier <- function(frames, label = "taxon", folds = 5, seed = 0, split = NULL, ...) {
  forward("cross_validate_classifier")
}

#' Predict each weighed quadrat from a model fitted without its date or site
#'
#' @param quadrats A table from [bm_read_pasture()] or [bm_measure_pasture()], with `path`, a column for each component,
#'   and preferably a date or site. With supplied features (feature_1 and so on), `image` will do in place of `path`.
#' @param components The columns that add up to the total. By default, those that end in a unit of mass, such as
#'   green_g, less a total and GDM (green plus clover).
#' @param folds The number of folds. Where there are fewer dates or sites, each is a fold.
#' @param seed The seed of the folds and of each fit.
#' @param split The column whose rows are held out together. By default the date, or else the site.
#' @param level The coverage of the intervals.
#' @param ... Other arguments of [bm_fit_pasture()], such as `method`, `encoder` and `post_process`.
#' @return A data frame with a row for each weighed `image` and each `component`, the sums included: `pred_mean`,
#'   `pred_lower`, `pred_upper`, the `provider` that ran the network if there is one, `flag_no_estimate`, the `fold` and
#'   the `observed` mass. [bm_pasture_metrics()] scores it.
#' @section Notes:
#' Holding out dates says how well the model does on another day at these sites. To ask about another site, name that
#' column in `split`. With no date or site, single quadrats are held out, which flatters the model. With few dates, the
#' scores depend much on which of them share a fold, so try more than one `seed`.
#'
#' @examples
#' head(bm_cross_validate_pasture(bm_example_pasture(), post_process = FALSE))
#' @export
bm_cross_validate_pasture <- function(quadrats, components = NULL, folds = 5, seed = 0, split = NULL, level = 0.95,
                                      ...) {
  forward("cross_validate_pasture")
}

#' Simulate an export, and run the whole analysis on it
#'
#' @param out The folder for the results, and for the simulated export in `out`/export.
#' @param specimens The number of simulated animals.
#' @param seed The same seed gives the same animals.
#' @param overwrite Whether to replace results of an earlier demo that you have edited.
#' @return The estimates, with a row for each simulated animal: `specimen`, `pred_median`, `pred_mean`, `pred_lower`,
#'   `pred_upper` and the flags.
#' @examples
#' bm_demo(tempfile(), 20)
#' @export
bm_demo <- function(out = "pybiomass-demo", specimens = 80, seed = 0, overwrite = FALSE) {
  result <- forward("demo")
  invisible(result)
}

#' Report what is installed, and which device networks will run on
#'
#' @return A data frame with the columns `item`, `value` and `note`. Its rows give the versions of pybiomass, Python and
#'   the main libraries, the number of `cores`, and the `device`: "cpu" or "cuda". The note says which extra supplies a
#'   library that is not installed, why one that is installed cannot be loaded, and why CUDA is not used.
#' @section Notes:
#' Each library is really loaded, which takes some seconds. The device is the one that estimates run on; training uses
#' PyTorch, which looks for a GPU itself.
#'
#' @examples
#' bm_doctor()
#' @export
bm_doctor <- function() {
  forward("doctor")
}

#' Draw contact sheets of the frames with their outlines, areas and flags; or trays, with their animals numbered
#'
#' @param frames A table from [bm_measure()]. It needs `path`, `specimen`, `run`, `camera`, `time` and `area_px`.
#' @param folder Where the sheets go, as overlays-0001.jpg and so on. They replace those that were drawn there before.
#' @param per_track Draw only this many frames of each run and camera, besides the flagged ones. All by default.
#' @param workers The number of threads; every core by default.
#' @param min_area_px Smaller objects are dust, and get no outline. Give the value that the frames were measured with.
#' @param overwrite Whether to replace a sheet that has been edited, or another file of its name. Otherwise that is an
#'   error.
#' @return The paths of the sheets.
#' @examples
#' bm_draw_overlays(bm_example(30, images = TRUE)$frames, tempfile(), per_track = 1)
#' @export
bm_draw_overlays <- function(frames, folder, per_track = NULL, workers = NULL, min_area_px = 100, overwrite = FALSE) {
  result <- forward("draw_overlays")
  invisible(result)
}

#' Map a classifier's features of two domains into a plane, by t-SNE
#'
#' @param classifier From [bm_fit_classifier()]. [bm_adapt()] changes only a classifier's head, so it does not change
#'   this map.
#' @param source,target Frames tables, with `path` and `specimen`, and with the classifier's label where it is known.
#' @param most How many frames of each domain are drawn at random.
#' @param seed The same seed gives the same map.
#' @return A data frame with a row for each frame: `domain` ("source" or "target"), `specimen`, `taxon`, `path`, `x` and
#'   `y`. [bm_plot_domains()] draws it, and [bm_silhouettes()] scores it.
#' @section Notes:
#' t-SNE keeps neighbours together, and nothing more: the sizes of clusters and the gaps between them mean little.
#' Frames of one specimen are near copies, and make small clusters of their own.
#'
#' @examples
#' frames <- bm_example(30, images = TRUE)$frames
#' cameras <- split(frames, frames$camera)
#' classifier <- bm_fit_classifier(cameras[[1]], encoder = "resnet18", max_frames = 1)
#' head(bm_embed_domains(classifier, cameras[[1]], cameras[[2]], most = 20))
#' @export
bm_embed_domains <- function(classifier, source, target, most = 1000, seed = 0) {
  forward("embed_domains")
}

#' Compare the standard models on the same folds
#'
#' They are one line, a line for each taxon and a mixed model, each with and without the speed, as in Tables 3 to 5 of
#' "Computer vision-based estimation of invertebrate biomass".
#'
#' @param specimens A specimens table with weights: `area_px` and `mass_mg`, and the speed and the taxon where they are
#'   known.
#' @param frames The frames table. With it, that paper's own estimator, the median over frames, is scored too.
#' @param by The column of taxa. By default it is the one that [bm_fit()] would take.
#' @param folds The number of folds.
#' @param seed The same seed gives the same folds and standard errors.
#' @param split A column whose rows stay together in one fold, such as the individual.
#' @param draws The number of bootstrap resamples behind each `_se` column.
#' @return The columns of [bm_metrics()], for each `scheme` (random folds, or each taxon left out), `model` and taxon.
#'   Rows for all taxa together have "(all)" as their taxon.
#' @examples
#' head(bm_evaluate(bm_example()$specimens, draws = 100))
#' @export
bm_evaluate <- function(specimens, frames = NULL, by = NULL, folds = 5, seed = 0, split = NULL, draws = 1000) {
  forward("evaluate")
}

#' Fit a mass model to the weighed rows of a table
#'
#' With no formula, log mass is fitted to log size and, where the speed is known or bounded, to log speed. Each taxon
#' has its own line and scatter, pooled with the others'; each sample and site has an effect; and the line may bend,
#' which shows as a random effect of the one group `all`. A formula is fitted exactly as lme4 or lm would fit it. An
#' argument that does not apply to the model that you ask for is an error.
#'
#' @param data A specimens table: `area_px` and `mass_mg`, with the speed, the taxon, its higher ranks, the `sample` and
#'   the `site` where they are known. With `formula`, any table that has the formula's columns. Rows with missing values
#'   are counted and left out.
#' @param formula A formula in lme4's notation, such as "log(mass_mg) ~ log(length_mm) + (log(length_mm) | taxon)".
#' @param method "mixed" is the default model, and "ols" a plain least-squares line. "deep" corrects the default model
#'   from the images, with a pretrained network. "cnn" trains a network of "Computer vision-based estimation of
#'   invertebrate biomass", and needs the `train` extra.
#' @param by A column of groups, in place of the taxon: each gets a line under "ols", and random effects under "mixed".
#' @param speed Whether the default model uses the sinking speed. By default it does if enough weighed animals have one.
#' @param reml Whether a mixed model is fitted by REML, or by maximum likelihood.
#' @param robust Whether to limit the pull of outliers, by Huber's method.
#' @param batch A column that names the batch of rows weighed together; their response holds the batch's total. The
#'   batches that [bm_summarize()] gives, with their `batch_mass_mg`, are used without it.
#' @param censored A true-or-false column that marks the rows whose response is an upper limit. A specimens table's
#'   limits are used without it.
#' @param mass_type "dry", "ash-free" or "wet". It is recorded, and rows whose `mass_type` differs are flagged.
#' @param ethanol_pct The strength of the ethanol. It is recorded, and rows whose `ethanol_pct` differs are flagged.
#' @param frames For "deep" and "cnn": the frames table, with `specimen` and `path`.
#' @param encoder For "deep": "efficientnet_b0" (the default), "resnet18" or "dinov2_small". For "cnn": any of timm's
#'   networks, "resnet18" by default.
#' @param max_frames For "deep" and "cnn": how many frames of each specimen the network sees, evenly spaced within each
#'   camera.
#' @param split A column whose rows stay together whenever animals are held out, such as the individual. The report's
#'   accuracy and [bm_compare_models()] follow it, as do "deep" and "cnn" while they are fitted.
#' @param seed For "deep" and "cnn": the same seed holds out the same specimens.
#' @param device For "deep" and "cnn": "auto", "cpu" or "cuda".
#' @param encoder_dir For "deep" and "cnn": a folder that holds the encoder's weights, as resnet18.safetensors and so
#'   on. By default they are downloaded from Hugging Face, once.
#' @param taxon The column of taxa, or FALSE if there is none. By default it is the one named taxon, or else taxa,
#'   morphospecies, species, genus, family or order, in any letter case; among a formula's groups, if it has such a one.
#'   Each taxon gets its own scatter in `pred_mean` and the intervals.
#' @param weights Case weights, as in lm and lmer: a column's name, or a number for each row. A row's residual variance
#'   is inversely proportional to its weight. A row with a weight of zero, or none, is not fitted.
#' @param size The column of sizes for the default model, such as "length_mm". By default it is `area_px`, unless a
#'   measure of the body predicts clearly better; the area then still serves for animals that lack it. Rows with
#'   different `px_per_mm` are fitted in millimetres. A table with no area must have only one measure of size.
#' @param insist The names of specimens whose weights you have checked, or TRUE for all. Otherwise a weight that cannot
#'   be right, such as one in another unit, is named in a warning, and the default model leaves it out.
#' @param subset The rows to fit: true or false for each row, a column that says so, or a condition such as "length_mm >
#'   2".
#' @param contrasts How the formula's factors are coded: one name, such as "contr.sum", for all that are not ordered; or
#'   a list with a name or a matrix for each factor. By default it is "contr.treatment", and "contr.poly" for ordered
#'   factors.
#' @param ... For "cnn". `network`: "metadata", "single" or "multi". `loss`: "log_l1", "log_l2", "log_percentage", "l1",
#'   "l2" or "percentage". `augmentation`: "flips", "rotation", "photometric" or "none". `head_layers`: 1 or 2. `side`
#'   (128), `epochs` (30), `batch_size` (32), `learning_rate` (0.0003), `validation_share` (0.2) and `pretrained`.
#'   `start_from`: a model, or its file, to fine-tune; `freeze` trains only the head. `checkpoint`: a folder, from which
#'   the same call resumes after an interruption. `target`: a frames table from another device, whose features are drawn
#'   towards these by an MMD loss of weight `mmd_weight` (1).
#' @return A model. A fit that fails is an error; a singular one is usable, and `glance()` says that it is singular.
#' @section Notes:
#' A model holds for the device, camera distance and kinds of animal that it was fitted to. Its R² describes the animals
#' that it has seen; [bm_cross_validate()] shows how far off it is for others. Rows are taken to be separate animals, so
#' where one was measured several times, give it a random effect, and name it in `split`.
#'
#' @examples
#' specimens <- bm_example()$specimens
#' bm_fit(specimens)
#' bm_fit(specimens, method = "ols", by = "taxon")
#' specimens |> bm_fit(log(mass_mg) ~ log(area_px) + (log(area_px) | taxon))
#'
#' # Case weights are a column's name, or a number for each row. As in lm(), they are looked for in the table first.
#' bm_fit(specimens, log(mass_mg) ~ log(area_px), weights = "n_frames")
#' bm_fit(specimens, log(mass_mg) ~ log(area_px), weights = sqrt(n_frames))
#' @export
bm_fit <- function(data, formula = NULL, method = NULL, by = NULL, speed = NULL, reml = TRUE, robust = FALSE,
                   batch = NULL, censored = NULL, mass_type = NULL, ethanol_pct = NULL, frames = NULL, encoder = NULL,
                   max_frames = 8, split = NULL, seed = 0, device = "auto", encoder_dir = NULL, taxon = NULL,
                   weights = NULL, size = NULL, insist = FALSE, subset = NULL, contrasts = NULL, ...) {
  forward("fit")
}

#' Learn to identify specimens from their frames
#'
#' @param frames A table with a row for each image, with `path`, `specimen` and the label. Specimens with no label, or
#'   one such as "unknown", are left out. Where it has `px_per_mm` or `area_mm2`, method "frozen" also uses each
#'   animal's true size, if that helps on held-out specimens.
#' @param label The column to learn.
#' @param method "frozen" fits a linear head on a pretrained encoder, in minutes on a laptop. "cnn" trains a network end
#'   to end, and needs the `train` extra.
#' @param encoder For "frozen": "dinov2_small" (the default), "resnet18" or "efficientnet_b0". For "cnn": any of timm's
#'   networks, "efficientnet_b0" by default.
#' @param combine How a specimen's frames decide: "sum" of their scores, or majority "vote".
#' @param max_frames The most frames of one specimen that are used. They are taken evenly from each camera, and at least
#'   one from each. By default it is 8; "dinov2_small" takes 4, except of longer runs of oblong images with no plain
#'   margin.
#' @param split A column, such as the individual or the site, whose specimens stay together when some are held out to
#'   tune the classifier and to measure its accuracy. The frames of one specimen always do.
#' @param seed The same seed holds out the same specimens, and trains the same network.
#' @param device Where the network runs: "auto", "cpu" or "cuda".
#' @param encoder_dir A folder that holds the encoder's pretrained weights. By default they are downloaded, once.
#' @param ... For "cnn" only. `epochs` (30), `batch_size` (32) and `learning_rate` (0.001, or 0.0001 with `start_from`)
#'   set the optimiser. `side` (128) is the input's width in pixels, and `head_layers` (1 or 2) the depth of the head.
#'   `augmentation` is "flips" (the default), "rotation", "photometric" or "none". `validation_share` (0.2) of the
#'   specimens is set aside to choose the epoch. `pretrained` says whether the encoder starts from pretrained weights,
#'   and `freeze` whether the head alone is trained. `start_from` is a trained classifier to fine-tune, or its file.
#'   `checkpoint` is a folder from which interrupted training resumes. `target` is a frames table of another device,
#'   with no need of labels, whose features are drawn towards these by a penalty on their maximum mean discrepancy, of
#'   weight `mmd_weight` (1).
#' @return A classifier, with `predict`, `tidy`, `glance`, `held_out` and [bm_save()].
#' @section Notes:
#' The accuracy in `tidy()` and `glance()` is too high if one individual appears as several specimens and `split` does
#' not name it, or if each taxon was imaged in its own session, whose light or background can then be learnt in its
#' place. It says nothing of another device: see [bm_adapt()]. An animal of a taxon that was not labelled still gets one
#' of the known taxa, and `flag_unknown_taxon` catches only those that look different.
#'
#' @examples
#' frames <- bm_example(30, images = TRUE)$frames
#' classifier <- bm_fit_classifier(frames, encoder = "resnet18", max_frames = 2)
#' head(predict(classifier, frames))
#' @export
bm_fit_classifier <- function(frames, label = "taxon", method = "frozen", encoder = NULL, combine = "sum",
                              max_frames = NULL, split = NULL, seed = 0, device = "auto", encoder_dir = NULL, ...) {
  forward("fit_classifier")
}

#' Learn each component of a quadrat's dry matter from its photograph
#'
#' @param quadrats A table from [bm_read_pasture()] or [bm_measure_pasture()], with `path`, a column for each component,
#'   and preferably a date or site. It takes at least 20 weighed quadrats. Columns named feature_1 and so on stand in
#'   for the photographs and the encoder; `image` will then do in place of `path`, and `method`, `encoder`, `device` and
#'   `encoder_dir` do not apply.
#' @param components The columns that add up to the total. By default, those that end in a unit of mass, such as
#'   green_g, less a total and GDM (green plus clover).
#' @param method "frozen" fits kernel ridge regression to a pretrained encoder's features. "lora" trains adapters in the
#'   encoder too, and needs the `train` extra and at least five dates or sites.
#' @param encoder The pretrained network. For "frozen" it is "dinov2_small", "resnet18" or "efficientnet_b0". For "lora"
#'   it is "dinov2_small" or any of timm's vision transformers.
#' @param split The column whose rows are held out together, to choose the model's settings and set its intervals. By
#'   default the date, or else the site.
#' @param post_process Whether to try a correction found by differential evolution. It is kept only if nested
#'   cross-validation shows a clear gain.
#' @param seed The seed of the post-processing and of the training. The same seed gives the same model.
#' @param device Where the network runs: "auto", "cpu" or "cuda".
#' @param encoder_dir A folder that holds the encoder's pretrained weights. By default they are downloaded once.
#' @param ... For "lora" only: `side`, the size of each half of the photograph in pixels (224); `epochs` (15);
#'   `batch_size` (8); `learning_rate` (0.0003); `validation_share`, of the dates or sites (0.2); `augmentation`, which
#'   is "flips" (the default), "rotation", "photometric" or "none"; `pretrained`, whether to start from the encoder's
#'   weights; and `checkpoint`, a folder from which an interrupted run resumes.
#' @return A model, with `predict`, `held_out`, `tidy`, `glance` and [bm_save()]. [bm_report()] takes it.
#' @section Notes:
#' The accuracy in `tidy()` and `glance()` comes from the quadrats that also chose the model's settings, so it is a
#' little high; that of [bm_cross_validate_pasture()] is not. With no date or site to hold out, both are too good and
#' the intervals too narrow, because quadrats of one day look alike. Another camera, height or season may be far worse,
#' and nothing flags it.
#'
#' @examples
#' bm_fit_pasture(bm_example_pasture())
#' @export
bm_fit_pasture <- function(quadrats, components = NULL, method = "frozen", encoder = "dinov2_small", split = NULL,
                           post_process = TRUE, seed = 0, device = "auto", encoder_dir = NULL, ...) {
  forward("fit_pasture")
}

#' Make a model of published equations: those that ship with the package, or your own table
#'
#' Each animal takes the nearest equations by taxonomy, which is found from its name and helped by any genus, family or
#' order. Several equations for a taxon are pooled.
#'
#' @param equations By default the shipped equations, which give dry mass from `length_mm`, `body_length_mm` or
#'   `area_mm2`. Or a file or data frame with `taxon`, `a`, `b`, `log_base` and `predictor` (a column of your
#'   specimens). With `log_base` "e", "10" or "2", log(mass) = a + b·log(size); with "none" or nothing, mass = a·size^b.
#'   It may also have `size_min`, `size_max`, `residual_sd` (in that log, or else the natural one), `n`, `unit` (of
#'   mass; mg by default), `scale` (a factor on the mass), `life_stage`, `source`, `between_sd`, `ethanol_loss` and
#'   `ash_share`.
#' @param without The sources to leave out, by the start of their names, such as "Benke".
#' @param life_stage "larva" or "adult", for the insects whose stage is given neither by their name nor by a column
#'   `life_stage`. By default it is the stage in which their taxon is usually caught.
#' @param ethanol_loss The share of mass that the equations' animals had lost in ethanol. Estimates are divided by one
#'   minus it.
#' @param ash_share The share of the dry mass that is ash. Estimates are multiplied by one minus it, and are then
#'   ash-free.
#' @param mass_type The kind of mass that your table gives: "dry", "ash-free" or "wet". Rows whose `mass_type` differs
#'   are flagged.
#' @param ethanol_pct The strength of the ethanol for which your table holds. Rows whose `ethanol_pct` differs are
#'   flagged.
#' @param decimal "." or ",", needed where the file's numbers could be read both ways.
#' @param worksheet The worksheet, needed where a workbook holds several tables.
#' @return A model of `mass_mg` for `predict()` and [bm_totals()]. Its `tidy()` lists the equations, and its `predict()`
#'   says which each animal took: `equation_taxon`, `equation_rank`, `equation_stage`, `equation` and `equation_source`.
#' @section Notes:
#' Such a biomass is provisional. Studies of one family differ by a factor of two or more, and that error does not
#' average out over many animals. The intervals include it. Weigh some animals, and [bm_fit()] or [bm_recalibrate()].
#'
#' With the shipped equations, length wins over area, unless the animal has only a general equation for its length or
#' its stage is in doubt. An animal whose name is unknown or missing gets a general line, and `flag_general_equation`.
#'
#' An equation of your own with no `residual_sd` gives no interval, and its sum is too low.
#'
#' @examples
#' predict(bm_from_equations(), data.frame(taxon = c("Baetis rhodani", "Chironomini"), length_mm = c(5, 8)))
#' # These coefficients are made up.
#' equations <- data.frame(taxon = "Asellus", a = -4.7, b = 2.4, log_base = "e",
#'                         predictor = "length_mm", residual_sd = 0.3)
#' predict(bm_from_equations(equations), data.frame(taxon = "Asellus", length_mm = c(4, 8)))
#' @export
bm_from_equations <- function(equations = NULL, without = NULL, life_stage = NULL, ethanol_loss = NULL,
                              ash_share = NULL, mass_type = NULL, ethanol_pct = NULL, decimal = NULL,
                              worksheet = NULL) {
  forward("from_equations")
}

#' Use your own ONNX network as a mass model or a classifier
#'
#' @param path The network, with its weights in it. It takes float32 images of `[batch, 3, side, side]`, in RGB order.
#' @param card A JSON file or a list; by default the .json file beside the network. It has `task` ("regressor" or
#'   "classifier") and `input` (`side`, `mean` and `std`, and optionally `span_px`, the image pixels across one input).
#'   A regressor has `output` ("log", "log10" or "linear"), `unit`, and optionally `residual_sd` (of the natural log)
#'   and `mass_type`. A classifier has `classes` and `output` ("logits" or "probabilities").
#' @param max_frames How many frames of each specimen the network sees, evenly spaced within each camera.
#' @param device Where it runs: "auto", "cpu" or "cuda".
#' @return A mass model or a classifier, which needs frames with `specimen` and `path`. Nothing is known of its accuracy
#'   on your animals until you check it.
#' @examples
#' card <- list(task = "regressor", output = "log", unit = "mg",
#'              input = list(side = 224, mean = 0.5, std = 0.25))
#' if (file.exists("my-network.onnx")) bm_from_onnx("my-network.onnx", card)
#' @export
bm_from_onnx <- function(path, card = NULL, max_frames = 8, device = "auto") {
  forward("from_onnx")
}

#' Find where a classifier looks, by Grad-CAM, and how much of that is on the animal
#'
#' @param classifier From [bm_fit_classifier()]. One that was trained end to end needs the `train` extra, and a
#'   convolutional encoder.
#' @param frames A frames table, with `path` and `specimen`.
#' @param folder Where to draw the overlays; by default none are drawn.
#' @param most How many frames are drawn at random.
#' @param seed The same seed draws the same frames.
#' @param overwrite Whether to replace an overlay that has been edited, or another file of its name. Otherwise that is
#'   an error.
#' @return A data frame with a row for each frame that was drawn: `specimen`, `taxon`, `path`, and `pred_taxon` from
#'   that frame alone. `attention_on_animal` is the share of the attention for `pred_taxon` that falls on the animal's
#'   mask. `animal_share` is the mask's share of the image, which blind attention would score. `flag_unreadable` marks
#'   an image that could not be read. With `folder`, `overlay` is the file that shows the attention.
#' @section Notes:
#' Both shares need a plain background, on which the animal can be found. The map is much coarser than the image, so
#' attention to a thin leg or antenna spills onto the background.
#'
#' @examples
#' frames <- bm_example(30, images = TRUE)$frames
#' bm_grad_cam(bm_fit_classifier(frames, encoder = "resnet18", max_frames = 2), frames, tempfile(), most = 3)
#' @export
bm_grad_cam <- function(classifier, frames, folder = NULL, most = 100, seed = 0, overwrite = FALSE) {
  forward("grad_cam")
}

#' Give the unlabelled specimens a taxon, so that they are estimated and summed as that taxon
#'
#' @param classifier From [bm_fit_classifier()], [bm_from_onnx()] or [bm_load()].
#' @param specimens A specimens table, with `specimen`. The taxa that it has are kept, but "unknown" and "unidentified"
#'   are no taxa.
#' @param frames Its frames table, with `path` and `specimen`. A classifier that uses size takes `px_per_mm` from either
#'   table.
#' @param taxon The column of `specimens` that is read and filled in. If there is none of that name it is added, and
#'   every specimen is identified.
#' @return `specimens`, with its taxon filled in where `flag_identified` is raised, and with `pred_taxon`, `confidence`
#'   and `flag_unknown_taxon` for the unlabelled. One that looks like no known taxon, or has no image, stays without a
#'   taxon.
#' @section Notes:
#' The intervals of [bm_totals()] take these taxa to be right. Misidentification matters most to the totals of single
#' taxa.
#'
#' @examples
#' example <- bm_example(30, images = TRUE)
#' unlabelled <- example$specimens[1:3, names(example$specimens) != "taxon"]
#' labelled <- example$frames[!example$frames$specimen %in% unlabelled$specimen, ]
#' classifier <- bm_fit_classifier(labelled, encoder = "resnet18", max_frames = 2)
#' bm_identify(classifier, unlabelled, example$frames)[c("specimen", "taxon", "confidence")]
#' @export
bm_identify <- function(classifier, specimens, frames, taxon = "taxon") {
  forward("identify")
}

#' Find the error against the number of weighed animals: how many must be weighed?
#'
#' Each repeat sets a fifth of the weighed animals aside, and fits to ever more of the rest, in the taxa's proportions.
#'
#' @param data A specimens table with weights, or with `formula` any table that has the formula's columns.
#' @param formula A formula in lme4's notation. With none, the default model is tried.
#' @param sizes The numbers of weighed animals to try. A batch, or a value of `split`, counts as one. By default, six
#'   from 10 up to four fifths of those at hand.
#' @param repeats The number of random splits.
#' @param seed The same seed gives the same splits.
#' @param split A column whose rows stay together, such as the individual.
#' @param frames The frames table, for method = "deep" or "cnn", or for `per_frame`.
#' @param per_frame Whether each animal is estimated from the median frame of each camera, in place of its mean size.
#' @param ... Other arguments of [bm_fit()].
#' @return A data frame with a row for each `n_weighed`: the number of fits that succeeded, `n_fits`; the median over
#'   the repeats of `mdape`, `mae` and `total_error`, each with its 10th and 90th percentiles as `_low` and `_high`; and
#'   the mean `coverage`.
#' @section Notes:
#' `total_error` is that of the fifth that was set aside, so it includes the chance error of those few animals, which
#' averages out in a large sample.
#'
#' @examples
#' bm_learning_curve(bm_example()$specimens, sizes = c(15, 35), repeats = 3)
#' @export
bm_learning_curve <- function(data, formula = NULL, sizes = NULL, repeats = 20, seed = 0, split = NULL, frames = NULL,
                              per_frame = FALSE, ...) {
  forward("learning_curve")
}

#' Open a model saved from Python or R
#'
#' Files of every earlier release open too. No code in the file is run.
#'
#' @param path The model file.
#' @param device Where its network runs, if it has one: "auto", "cpu" or "cuda".
#' @param encoder_dir A folder that holds its encoder's pretrained weights, which are not in the file. By default they
#'   are downloaded.
#' @return The mass model, classifier or pasture model that was saved.
#' @examples
#' path <- tempfile(fileext = ".pbm")
#' bm_save(bm_fit(bm_example()$specimens), path)
#' bm_load(path)
#' @export
bm_load <- function(path, device = "auto", encoder_dir = NULL) {
  forward("load")
}

#' Measure the animal in every frame, or every animal on a tray, from the pixels
#'
#' A frame that is missing, damaged or empty keeps its row, with no area and a flag.
#'
#' @param source An export folder, a folder of exports, a folder of ordinary images, or a table with `path` and
#'   `specimen`, whose other columns are carried along. Several may be given as a list.
#' @param workers The number of threads; every core by default. The result does not depend on it.
#' @param px_per_mm The scale, which adds millimetre columns: one number; or a sheet with `photograph` and its
#'   `px_per_mm`, `dpi` or `scale_bar_mm`; or "resolution", to trust that which a scanner wrote into each file. A table
#'   of images may have its own column `px_per_mm` or `scale_bar_mm`.
#' @param scale_bar_mm The length of the scale bar in every photograph, from which each then gets its scale.
#' @param overlays A folder in which to draw contact sheets of the outlines, or each tray with its animals numbered.
#' @param specimen_from For images with no table: "file" if each image is an animal, "folder" if each folder is, or
#'   "auto". With "object", each image is a tray or dish: every animal in it is a specimen, such as "tray4_17", and the
#'   image is its `sample`. A table takes only "auto" and "object".
#' @param region With "object", where to look, in pixels from the top left corner: a rectangle (left, top, right,
#'   bottom), a circle (x, y, radius), or a list of them. A sheet with those columns and `photograph` gives each its
#'   own. By default the tray's floor is found.
#' @param min_area_px Smaller objects are dust, and a frame with nothing larger is empty. It is 100 by default, or more
#'   on a tray whose grit is larger.
#' @param rival_share A frame is flagged as holding several objects when the second is this share of the animal's area.
#' @param area_tolerance A frame is flagged when its area is this far, as a share, from its track's median, and also an
#'   outlier there.
#' @param cache A folder in which results are kept. Interrupted work then resumes, and unchanged images are not read
#'   again.
#' @param scheduler The address of a Dask scheduler, such as "tcp://node1:8786", whose workers then do the measuring.
#' @param overwrite Whether the `overlays` may replace a sheet that has been edited, or another file of its name.
#' @return A data frame with a row for each frame: `specimen`, `run`, `camera`, `time`, `path` and `taxon`; the sizes
#'   `area_px`, `filled_area_px`, `perimeter_px` and `feret_px`; `position_px` along the fall; the centroid and the
#'   image's size; `area_source`, `image_source` and `measured_with`, which record how the frame was made; `export`, the
#'   folder that it came from; the table's other columns; and the flags. An animal on a tray is one frame, and also has
#'   `sample`, its `outline` in the photograph, and `flag_touching`.
#' @section Notes:
#' The animal is the largest object that differs from a smooth background, other than a wall, a shadow, a bubble or a
#' scale bar. In a sequence it is what sinks. That misleads on a textured background, and where something touches the
#' animal: look at the `overlays`. With no scale, images of different magnifications cannot be compared.
#'
#' @examples
#' folder <- tempfile()
#' bm_simulate(folder, 3)
#' head(bm_measure(folder, workers = 2))
#' @export
bm_measure <- function(source, workers = NULL, px_per_mm = NULL, scale_bar_mm = NULL, overlays = NULL,
                       specimen_from = "auto", region = NULL, min_area_px = NULL, rival_share = 0.15,
                       area_tolerance = 0.25, cache = NULL, scheduler = NULL, overwrite = FALSE) {
  forward("measure")
}

#' Measure each photograph's cover and texture, and its canopy's height and volume where there is depth
#'
#' [bm_fit_pasture()] does this itself, by colour, so it is needed only for your own masks, depth maps or networks.
#'
#' @param quadrats A table from [bm_read_pasture()], or any with `path`. Its `mask_path` may name images whose pixels
#'   number the `classes` from 0, and its `depth_path` depth maps (16-bit PNG, TIFF or .npy) of the distance from the
#'   camera.
#' @param classes The names of the values in the `mask_path` images. Heights need one named "soil". With no masks,
#'   colour tells soil, green and dead.
#' @param segmenter An ONNX file that gives each pixel's class, in place of masks. The card beside it names the classes.
#' @param depth_model An ONNX file that gives each pixel's distance, in place of depth maps. It needs a card beside it
#'   too.
#' @param device Where those networks run: "auto", "cpu" or "cuda".
#' @return `quadrats` with `entropy_green`, `shadow_ratio` and each class's cover, such as `cover_soil`. Given depth, it
#'   also has `canopy_height`, `canopy_skewness` and each class's volume per unit of ground, such as `volume_green`.
#'   `cover_from` and `depth_from` say how they were measured. An image that cannot be read has missing values.
#' @section Notes:
#' The colour rule takes pale dry soil for dead matter. Heights are above the soil's median depth, so they are missing
#' where no soil shows, and wrong where the ground slopes.
#'
#' @examples
#' path <- tempfile(fileext = ".png")
#' green <- array(rep(c(0.2, 0.6, 0.1), each = 800), c(20, 40, 3))
#' png::writePNG(green, path)
#' bm_measure_pasture(data.frame(path = path))
#' @export
bm_measure_pasture <- function(quadrats, classes = NULL, segmenter = NULL, depth_model = NULL, device = "auto") {
  forward("measure_pasture")
}

#' Score estimates against the weights
#'
#' @param held_out A table from [bm_cross_validate()], or any with `pred_median` and the true values. `pred_mean`,
#'   `pred_lower`, `pred_upper` and `split_unit` are used where it has them.
#' @param by The columns to score by. By default there is one row.
#' @param truth The column of true values: `observed`, or else `mass_mg`, by default.
#' @param draws The number of bootstrap resamples behind each `_se` column. Rows that were split together are drawn
#'   together.
#' @param seed The same seed gives the same errors.
#' @return A data frame with `n`, `n_no_estimate`, `mae`, `rmse`, `mape`, `mdape` and `r_squared_log` (all from
#'   `pred_median`), `total_bias` (from `pred_mean`) and `coverage`, each with its `_se`. Relative errors are fractions:
#'   0.2 is 20%.
#' @section Notes:
#' `mae` and `rmse` are set by the few heaviest animals, and `mape` by the lightest. `r_squared_log` is high whenever
#' the sizes vary much. For one animal go by `mdape`, and for a sample by `total_bias`.
#'
#' @examples
#' bm_example()$specimens |>
#'   bm_cross_validate() |>
#'   bm_metrics(by = "taxon")
#' @export
bm_metrics <- function(held_out, by = NULL, truth = NULL, draws = 1000, seed = 0) {
  forward("metrics")
}

#' Show how many quadrats must be cut and weighed: the accuracy of models fitted to ever more dates or sites
#'
#' Each repeat sets a fifth of the dates or sites aside, fits to ever more of the rest, and scores each model on that
#' fifth.
#'
#' @param quadrats A table from [bm_read_pasture()] or [bm_measure_pasture()], with `path`, a column for each component,
#'   and at least five dates or sites. With supplied features (feature_1 and so on), `image` will do in place of `path`.
#' @param components The columns that add up to the total. By default, those that end in a unit of mass, such as
#'   green_g, less a total and GDM (green plus clover).
#' @param sizes The numbers of dates or sites to fit to. By default up to six, from the fewest that are sure to hold the
#'   20 quadrats that a fit takes, to four fifths of all.
#' @param repeats How many times to draw the dates or sites afresh.
#' @param seed The seed of those draws and of each fit.
#' @param split The column whose rows are held out together, and whose values `sizes` counts. By default the date, or
#'   else the site. With neither, each quadrat counts as one.
#' @param ... Other arguments of [bm_fit_pasture()], such as `method`, `encoder` and `post_process`.
#' @return A data frame with a row for each size: `n_quadrats`, the mean number of quadrats fitted to; `n_groups`, the
#'   number of dates or sites; and `n_fits`, the number of repeats in which a model could be fitted. `r_squared` and
#'   `mae` are the medians of the weighted scores of [bm_pasture_metrics()]. Each has its 10th and 90th percentiles over
#'   the repeats, as `r_squared_low`, `r_squared_high`, `mae_low` and `mae_high`.
#' @section Notes:
#' The curve adds whole dates or sites, so it does not say what more quadrats from the same ones would give, which is
#' usually less. Where the fifth that is set aside is only one or two dates, its masses vary little, and `r_squared` is
#' lower and less steady than that of [bm_cross_validate_pasture()]; `mae` is then the better guide.
#'
#' @examples
#' bm_pasture_curve(bm_example_pasture(), repeats = 2, post_process = FALSE)
#' @export
bm_pasture_curve <- function(quadrats, components = NULL, sizes = NULL, repeats = 5, seed = 0, split = NULL, ...) {
  forward("pasture_curve")
}

#' Score predictions of pasture components
#'
#' @param held_out A table from [bm_cross_validate_pasture()], or any with `component`, `observed` and `pred_mean`. With
#'   `pred_lower` and `pred_upper`, the intervals are scored too. Rows that lack an observed or a predicted mass are not
#'   counted.
#' @return A data frame with a row for each `component`: the number of rows `n`, `r_squared`, the mean absolute error
#'   `mae`, and `coverage`, the share of the intervals that hold the observed mass. Its first row, "(weighted)", scores
#'   all components together, with the weights of the CSIRO Image2Biomass competition: 0.5 for the total, 0.2 for GDM,
#'   and the rest shared by the components.
#' @section Notes:
#' The weighted R² is taken about one mean of all components, so it gives credit for knowing that the total is larger
#' than its parts. On the competition's quadrats, predicting each component's mean scores 0.24.
#'
#' @examples
#' bm_pasture_metrics(bm_cross_validate_pasture(bm_example_pasture(), post_process = FALSE))
#' @export
bm_pasture_metrics <- function(held_out) {
  forward("pasture_metrics")
}

#' Choose the animals to weigh, so that few weighings give a precise total
#'
#' The plan covers every taxon and the range of sizes, and favours the animals that carry the biomass. It fills the gaps
#' that earlier weighings have left. With neither `n` nor `precision`, it aims at a weight for every taxon and a total
#' within 10%, and has no rows once those are reached. A notice gives the precision to expect.
#'
#' @param specimens A row for each animal, with `specimen` and a size; and its taxon, weight and flags where it has
#'   them.
#' @param n The number of further weighings, beside any that `specimens` has. A batch is one weighing.
#' @param precision In place of `n`, half the width of the 95% interval that you want for the total, such as 0.05 for
#'   5%. The plan has no rows if the weighings so far give that.
#' @param size The column of sizes. By default it is the area, or else the table's only measure of size.
#' @param taxon The column of taxa, or FALSE if there is none. By default it is found as in [bm_fit()].
#' @param samples A sample sheet, with `sample` and the `fraction` of it that was imaged. An animal of a subsample
#'   counts for more in the total, and is favoured accordingly.
#' @param balance_limit_mg The least mass that your balance weighs well. Animals that are expected to be near or below
#'   it are put into batches, which needs some weights, or sizes in millimetres for [bm_from_equations()]. By default it
#'   is the limit of any weights such as "<0.005"; with none of those, there are no batches.
#' @param seed The same seed gives the same plan, whatever the order of the rows.
#' @return A data frame with a row for each animal to weigh, the most useful first: `specimen`; `export`, if the
#'   specimens have it; an empty `mass_mg`; and `plan_batch`, if there are batches. For rows with a `count`, `mass_of`
#'   says whether to weigh "one" or "all". `plan_sample`, `plan_taxon`, `plan_size` and `plan_reason` help at the bench,
#'   and change no result.
#' @section Notes:
#' Save it with [bm_write_table()], type in the weights, and give it to [bm_summarize()] or [bm_run()] as `masses`. Type
#' a batch's total on any one of its rows. If you cannot weigh them all, work from the top. If an animal is lost, write
#' "lost" for its weight, and do not take a better-looking one in its place: the next plan fills the gap.
#'
#' Until ten weighings are made, the precision allows for a wide scatter. Plan again after the first 20, as fewer may
#' then do. It is that of the grand total, without the error of subsampling. A rare taxon's own total is far less
#' precise.
#'
#' @examples
#' frames <- bm_example()$frames
#' plan <- bm_plan_weighing(bm_summarize(frames), n = 15)
#' head(plan)
#'
#' # Type the weights into the column mass_mg, and give the sheet back.
#' sheet <- tempfile(fileext = ".xlsx")
#' bm_write_table(plan, sheet)
#' specimens <- bm_summarize(frames, masses = sheet)
#' @export
bm_plan_weighing <- function(specimens, n = NULL, precision = NULL, size = NULL, taxon = NULL, samples = NULL,
                             balance_limit_mg = NULL, seed = 0) {
  forward("plan_weighing")
}

#' The confusion matrix, shaded by the share of each true taxon
#'
#' @param confusion A table from [bm_confusion_matrix()]. It needs `taxon`, `pred_taxon`, `n` and `share`.
#' @return A figure with a row of tiles for each true taxon. With up to 30 taxa, the tiles show their counts.
#'   [bm_plotnine()] says how to show and restyle it.
#' @examples
#' named <- data.frame(taxon = c("a", "a", "b", "b"), pred_taxon = c("a", "b", "b", "b"))
#' bm_plot_confusion(bm_confusion_matrix(named))
#' @export
bm_plot_confusion <- function(confusion) {
  forward("plot_confusion")
}

#' A t-SNE map of two domains. Where a classifier sees past the domain, crosses and dots of one taxon lie together
#'
#' @param embedding A table from [bm_embed_domains()]. It needs `x`, `y`, `domain` and the column that `by` names.
#' @param by The column that gives the colours, such as "domain".
#' @return A figure with a point for each row, or for a random 5,000, whose shape shows its domain. [bm_plotnine()] says
#'   how to show and restyle it.
#' @section Notes:
#' t-SNE keeps neighbours together, but the sizes of clusters and the distances between them mean little.
#'
#' @examples
#' bm_plot_domains(data.frame(domain = rep(c("a", "b"), each = 4), taxon = c("p", "q"), x = c(0, 5), y = 1:8 / 8))
#' @export
bm_plot_domains <- function(embedding, by = "taxon") {
  forward("plot_domains")
}

#' TRUE and predicted masses side by side, for each group
#'
#' @param held_out A table from [bm_cross_validate()]. It needs `observed`, `pred_median` and the columns of groups.
#' @param by The column of groups.
#' @param predicted_by The column of predicted groups, such as "pred_taxon". Misidentified animals then count where they
#'   were put.
#' @return A figure with two box plots for each of the 30 commonest groups, on a log scale. [bm_plotnine()] says how to
#'   show and restyle it.
#' @examples
#' bm_plot_groups(bm_cross_validate(bm_example()$specimens))
#' @export
bm_plot_groups <- function(held_out, by = "taxon", predicted_by = NULL) {
  forward("plot_groups")
}

#' Error or accuracy against the number of animals or quadrats, with the range of the middle 80% of repeats
#'
#' @param curve A learning curve of a mass model, a classifier or a pasture model. It needs `n_weighed`, `n_per_taxon`
#'   or `n_quadrats`, and the score with its `_low` and `_high` columns.
#' @param metric For masses "mdape" (the default), "mae" or "total_error"; for a classifier "accuracy"; for pasture
#'   "r_squared" (the default) or "mae".
#' @param unit The unit of "mae", for the axis's title: by default "mg", or "g" for pasture.
#' @return A figure: a line through the median score at each size, in a band from `_low` to `_high`. [bm_plotnine()]
#'   says how to show and restyle it.
#' @examples
#' bm_plot_learning_curve(bm_learning_curve(bm_example()$specimens, sizes = c(15, 35), repeats = 3))
#' @export
bm_plot_learning_curve <- function(curve, metric = NULL, unit = NULL) {
  forward("plot_learning_curve")
}

#' The distribution of mass in each group
#'
#' @param specimens A table with a row for each animal, and the columns that `by` and `mass` name.
#' @param by The column of groups. A table with no `taxon` is drawn as one group by default.
#' @param mass The column to draw, such as "pred_median" for estimates.
#' @return A figure: a box plot with the animals as dots for each of the 30 commonest groups, in order of their medians.
#'   The scale is logarithmic, so masses that are not positive are left out. [bm_plotnine()] says how to show and
#'   restyle it.
#' @examples
#' bm_plot_masses(bm_example()$specimens)
#' @export
bm_plot_masses <- function(specimens, by = "taxon", mass = "mass_mg") {
  forward("plot_masses")
}

#' Models compared, with 95% intervals from their bootstrap errors
#'
#' @param evaluation A table from [bm_evaluate()], or tables from [bm_metrics()] stacked with a `model` column. It needs
#'   the score's column and its standard error, such as `mdape` and `mdape_se`. If it also scores groups, only the
#'   "(all)" rows count.
#' @param metric The score to draw: "mdape", "mape", "mae", "rmse", "r_squared_log", "total_bias" or "coverage".
#' @param unit The unit of "mae" and "rmse", for the axis's title.
#' @return A figure with a point and an interval for each model, and a panel for each `scheme` if the table has them.
#'   [bm_plotnine()] says how to show and restyle it.
#' @section Notes:
#' The models were scored on the same animals, so one can be clearly better even where the intervals overlap.
#'
#' @examples
#' bm_plot_models(bm_evaluate(bm_example()$specimens, draws = 100))
#' @export
bm_plot_models <- function(evaluation, metric = "mdape", unit = "mg") {
  forward("plot_models")
}

#' Predicted against true mass, with the 1:1 line
#'
#' @param held_out A table from [bm_cross_validate()]. It needs `observed` and `pred_median`.
#' @param by The column that gives the colours. A table with no `taxon` is drawn in one colour by default.
#' @param residuals Whether to draw the ratio of predicted to true mass instead.
#' @return A figure with a point for each animal, or for a random 5,000. The scales are logarithmic if every value is
#'   positive. [bm_plotnine()] says how to show and restyle it.
#' @examples
#' bm_plot_predictions(bm_cross_validate(bm_example()$specimens))
#' @export
bm_plot_predictions <- function(held_out, by = "taxon", residuals = FALSE) {
  forward("plot_predictions")
}

#' Mass against area, and against sinking speed where it is known
#'
#' @param specimens A specimens table with `area_px` and weights, and perhaps `speed_px_s`.
#' @param by The column that gives the colours. A table with no `taxon` is drawn in one colour by default.
#' @param mass The column of weights.
#' @return A figure, with a panel for each predictor on log scales. The speeds of animals that have `flag_not_sinking`
#'   are left out. [bm_plotnine()] says how to show and restyle it.
#' @examples
#' bm_plot_predictors(bm_example()$specimens)
#' @export
bm_plot_predictors <- function(specimens, by = "taxon", mass = "mass_mg") {
  forward("plot_predictors")
}

#' Every total or mean, with its interval; densities where the table has them
#'
#' @param totals A table from `totals` or [bm_sample_means()]. The columns before `n` or `n_samples` name the groups. It
#'   needs a biomass with its limits, such as `biomass_mg`, `biomass_lower_mg` and `biomass_upper_mg`.
#' @return A figure with a point and an interval for each row. Dates run from left to right, with a colour for each of
#'   up to seven sites. Other groups are listed from the top down. Beside other groups, each of up to 30 taxa has a
#'   panel with its own scale. [bm_plotnine()] says how to show and restyle it.
#' @section Notes:
#' Groups stand in the table's order, a factor's in that of its levels, and dates in order of time, evenly spaced. To
#' rank the totals, sort a table that has no factors.
#'
#' The figure's own size grows with the number of rows, and [bm_save_figure()] uses it.
#'
#' @examples
#' specimens <- bm_example()$specimens
#' bm_plot_totals(bm_totals(bm_fit(specimens), specimens, by = "taxon"))
#' @export
bm_plot_totals <- function(totals) {
  forward("plot_totals")
}

#' One animal's position and area through each of its drops
#'
#' @param frames A frames table, with `specimen`, `run`, `camera`, `time`, `area_px` and `position_px`.
#' @param specimen The animal's name.
#' @return A figure, with a column of panels for each run and a colour for each camera. Flagged frames are crosses.
#'   Frames that have no times are drawn in order. [bm_plotnine()] says how to show and restyle it.
#' @examples
#' bm_plot_track(bm_example()$frames, "sim0001")
#' @export
bm_plot_track <- function(frames, specimen) {
  forward("plot_track")
}

#' Rank frames by how unlike the rest of their specimen or taxon they look: bubbles, forceps, loose legs
#'
#' @param frames A table with `path` and `specimen`, and `taxon` and `camera` where they are known.
#' @param encoder The pretrained network whose features are compared: "resnet18", "efficientnet_b0" or "dinov2_small".
#' @param device Where the network runs: "auto", "cpu" or "cuda".
#' @param encoder_dir A folder that holds the encoder's pretrained weights. By default they are downloaded, once.
#' @return `frames`, oddest first, with `rank`. `odd_in_specimen` is a frame's distance from the median of its specimen
#'   and camera, and `odd_in_taxon` its distance from the nearest other specimens of its taxon. Each is a multiple of
#'   the usual distance, and `oddness` is the larger. `provider` says what ran the network. Frames that cannot be judged
#'   come last.
#' @section Notes:
#' This orders frames for review, and removes none: some frame comes first even if all are sound. A frame is judged
#' within its specimen only if its camera took three, and within its taxon only if that has four specimens.
#'
#' @examples
#' frames <- bm_example(30, images = TRUE)$frames
#' head(bm_rank_frames(head(frames, 60))[c("specimen", "path", "oddness")])
#' @export
bm_rank_frames <- function(frames, encoder = "resnet18", device = "auto", encoder_dir = NULL) {
  forward("rank_frames")
}

#' Read the device's own measurements. No image is needed
#'
#' @param source An export folder, a folder of exports, or one table: the device's, AquaMonitor's, or a frames table
#'   written by pybiomass; or a list of those. A data frame needs `specimen` and `area_px`.
#' @param px_per_mm The scale. Millimetre columns are added when it is given.
#' @param area_tolerance A frame is flagged when its area is this far, as a share, from its track's median, and also an
#'   outlier there.
#' @return A data frame with a row for each frame: `specimen`, `run`, `camera`, `time`, `path` and `taxon`; the sizes
#'   `area_px`, `filled_area_px`, `perimeter_px` and `feret_px`; `position_px` along the fall; `area_source`;
#'   `image_source`, where it is known; `export`, the folder that the frame came from; the table's other columns; and
#'   the flags.
#' @section Notes:
#' The device draws its outlines by another rule than [bm_measure()], so their areas differ. Fit and apply a model on
#' one kind of area. Without the images, an animal that touches the edge or has debris beside it cannot be flagged.
#'
#' @examples
#' head(bm_read_frames(bm_example()$folder))
#' @export
bm_read_frames <- function(source, px_per_mm = NULL, area_tolerance = 0.25) {
  forward("read_frames")
}

#' Read a table of quadrat photographs and their dry matter
#'
#' @param source A file or data frame. It is long, with `image_path`, `target_name` and `target`; or wide, with `path`
#'   and a column for each component. Photographs that are only to be estimated need no masses. Paths in a file are
#'   relative to it.
#' @param components The columns that add up to the total. By default, those that end in a unit of mass, such as
#'   green_g, less a total and GDM (green plus clover).
#' @param decimal The decimal mark, "." or ",". It is needed only where a column's numbers could be read both ways.
#' @param worksheet The worksheet to read. It is needed only where a workbook holds several tables.
#' @return A data frame with a row for each `image`: its `path`, a column for each mass, the table's other columns, and
#'   `flag_missing_image`, `flag_repeated`, `flag_bad_mass` and `flag_sum_mismatch`. Flagged images are named in a
#'   warning.
#' @examples
#' path <- tempfile(fileext = ".png")
#' png::writePNG(array(0.5, c(20, 40, 3)), path)
#' bm_read_pasture(data.frame(path = path, green_g = 31, dead_g = 12, total_g = 43))
#' @export
bm_read_pasture <- function(source, components = NULL, decimal = NULL, worksheet = NULL) {
  forward("read_pasture")
}

#' Read a CSV, Excel, OpenDocument or Parquet table, keeping identifiers such as 007 as text
#'
#' @param path The file, which may have any columns. Its separator, its encoding, its decimal mark and any title above
#'   the header are found from its contents.
#' @param decimal "." or ",". It is needed only where a column's numbers could be read both ways, as 1,234 can. It does
#'   not apply to a Parquet file in which no number is written as text.
#' @param worksheet The name of the worksheet. It is needed only where a workbook holds several tables, and does not
#'   apply to other files.
#' @return A data frame with the file's columns. A column becomes logical values, times or numbers if all of its cells
#'   are such, and is otherwise text. Columns of names, such as `specimen`, `sample`, `site` and `taxon`, are always
#'   text.
#' @section Notes:
#' One stray word, such as "lost", leaves a whole column of numbers as text. Only times written as 2024-10-29 12:10:51
#' are recognized; other dates stay text, since 01/02/2024 could be either of two days.
#'
#' A header of two rows, or a row of units, is joined into names such as "dry mass (mg)". Blank rows and repeats of the
#' header are left out. So are rows of totals, means and SDs, and notes under the table; errors such as #DIV/0! become
#' missing; and taxa, samples and sites that differ only in case or spaces get one spelling. A warning says so.
#'
#' @examples
#' bm_read_table(file.path(bm_example()$folder, "samples.csv"))
#' @export
bm_read_table <- function(path, decimal = NULL, worksheet = NULL) {
  forward("read_table")
}

#' Carry a model to a new device or season, by a few animals weighed there
#'
#' The log estimates are shifted, and the slopes and the taxa's effects are kept. The slope, or one taxon against
#' another, is changed only if the weights clearly call for it. A weight that cannot be right is named and left out.
#'
#' @param model A model of log mass.
#' @param specimens Animals from the new device, with the model's predictors and its response. At least two must have
#'   been weighed alone.
#' @param frames Their frames table, for a model that looks at images.
#' @param refit Whether to fit the model again, to its own weighed animals and these together, in place of a shift. That
#'   suits a new season on the same device: the lines improve, and new taxa get their own. The default model then gives
#'   each season an effect.
#' @return A model for the new device. Its `tidy()` gives the shift in log mass, unless it was fitted again.
#' @section Notes:
#' A line pooled over several devices has the wrong slope, and a shift does not mend that. Fit such a model with the
#' device as a group.
#'
#' @examples
#' specimens <- bm_example()$specimens
#' closer <- transform(specimens, area_px = 1.5 * area_px)
#' bm_recalibrate(bm_fit(specimens), head(closer, 12))
#' @export
bm_recalibrate <- function(model, specimens, frames = NULL, refit = FALSE) {
  forward("recalibrate")
}

#' Render meshes from all sides, as images to train on
#'
#' It needs the "render" extra.
#'
#' @param meshes A mesh, or a folder of them: OBJ (with its textures), PLY, STL or GLB. A subfolder's name is the taxon.
#'   A mesh that is broken or empty is named in a warning, and skipped.
#' @param folder A new or empty folder, for the images and frames.csv; or one that is just as the same call left it.
#' @param views The number of views of each mesh. 92 gives the angles of Blair, Khidas and Marshall's "Leveraging
#'   synthetic data produced from museum specimens to train adaptable species classification models". Any other number
#'   is spread evenly over the sphere.
#' @param side The side of the square images, from 16 to 2,048 pixels.
#' @param scale "standard" makes each mesh fill its image. "true" keeps one scale for all, which a mass model needs.
#' @param px_per_unit The pixels to one of the meshes' units. It applies only where `scale` is "true", and by default
#'   the largest mesh then fills its image.
#' @param light The light's brightness, between 0 and 10, or "varied" for another brightness and direction in each view.
#' @param background A colour, such as "black" or "#234567", or "varied" for another in each view.
#' @param seed The same seed gives the same images.
#' @return A frames table, also written as frames.csv, with a row for each view. Each mesh is a `specimen`, with its
#'   `taxon` and its `volume`, in the mesh's own units, or missing if it is not closed. Each view has its `path`,
#'   `yaw_deg`, `pitch_deg` and `px_per_unit`, and `area_px`, the area of its silhouette. `flag_edge` marks the views of
#'   a mesh that is too large for the image.
#' @section Notes:
#' At the standard scale a large animal looks no larger than a small one, so the images say nothing of its mass. The
#' true scale is true only if all of the meshes are in one unit, which mesh files do not record.
#'
#' Surfaces are matt and cast no shadows, so a network that has seen only these images may fail on photographs. Check it
#' on some, and see [bm_adapt()].
#'
#' @examples
#' # This needs bm_use(render = TRUE), and your own meshes.
#' if (dir.exists("meshes")) head(bm_render("meshes", tempfile(), views = 12))
#' @export
bm_render <- function(meshes, folder, views = 92, side = 224, scale = "standard", px_per_unit = NULL, light = 1.0,
                      background = "black", seed = 0) {
  forward("render")
}

#' Write a self-contained HTML report: each site's and sample's biomass, how far to trust it, and the methods
#'
#' @param model Any mass model, or a pasture model.
#' @param specimens The animals to estimate and sum, with the model's predictors; or the quadrats, with `path`.
#' @param path The file to write. An earlier report there is replaced, unless it has been edited; no other kind of file
#'   is.
#' @param frames The frames table. It adds pictures of the flagged animals, and a model that looks at images needs it.
#' @param samples A sample sheet, with `sample`, the `fraction` of it that was imaged, and its `area_m2`. It adds
#'   densities, and with a `site` (and `date`) the means of replicate samples.
#' @param by Columns to sum by, after each sample's total; the sample and the taxon by default.
#' @param classifier The classifier that [bm_identify()] was given. It adds the accuracy of the identifications.
#' @param corrections The corrections sheet that [bm_summarize()] was given. It is listed, with its reasons, and needs
#'   `frames`.
#' @param title The page's heading.
#' @param notes Sentences to show under "Data quality".
#' @param split A column whose rows stay together when the accuracy is cross-validated, such as the individual. By
#'   default, the one that [bm_fit()] was given.
#' @return The path of the report.
#' @section Notes:
#' Weights in `specimens` that the model was not made from are used to score it. The cross-validated accuracy is that of
#' its own weighed animals, and looks too good if one individual has several rows and there is no `split`. The Methods
#' paragraph says only what pybiomass did: add how the animals were collected, preserved and weighed.
#'
#' @examples
#' specimens <- bm_example()$specimens
#' bm_report(bm_fit(specimens), specimens, tempfile(fileext = ".html"))
#' @export
bm_report <- function(model, specimens, path, frames = NULL, samples = NULL, by = NULL, classifier = NULL,
                      corrections = NULL, title = "Biomass report", notes = character(), split = NULL) {
  result <- forward("report")
  invisible(result)
}

#' Measure exports, fit or apply a model, and write the tables, the model and a report
#'
#' Repeat it as the season goes on, with more exports and weights. Only new images are measured.
#'
#' @param export An export folder, a folder of images, or a table; or a list of them. Where there are no images, the
#'   device's own areas are used. Sizes that you give in a table, beside each `path`, are used as they are. A table of
#'   lengths, with a row for each animal and no images, may also have their names, taxa, samples, `count` and weights.
#' @param out The folder for the results. An earlier run's results there are replaced, once all the new ones are ready.
#'   Any other file is left alone, and so is a result that you have edited: it is an error if one is in the way.
#' @param masses The weights sheet, with the animals' names and their masses; or a list of sheets. A model is fitted to
#'   them, unless `model` is given. With neither, the animals are counted and measured; and if their sizes are known in
#'   millimetres, published equations give a provisional biomass.
#' @param corrections The corrections sheet, which leaves out animals, runs or frames, changes taxa, samples and sizes,
#'   and insists on weights: see [bm_summarize()]. By default it is `out`/corrections.csv, if you have put one there.
#'   review.html saves such a sheet.
#' @param model A model, or its file, to apply. Any new weights score it, and if they contradict it, it is recalibrated
#'   on them.
#' @param refit Whether `model` is fitted again, to its own weighed animals and the new ones together.
#' @param samples A sample sheet, with `sample`, the `fraction` of it that was imaged, and its `area_m2`. It adds
#'   densities. A sample that was sorted in parts has a row for each, named in `part`.
#' @param sample_from Where each animal's sample comes from: "folder", the one that holds it, or "folder 2", the one
#'   above; "export"; a column, such as "station"; a piece of its name, as in `"{sample}_*"`; or a sheet with `specimen`
#'   and `sample`. Several are joined, as in "station + date". Samples of one name on several dates, or in several
#'   exports, are kept apart.
#' @param method The model to fit: "mixed" (the default), "ols", "deep" or "cnn".
#' @param by A column of groups, in place of the taxon: each gets a line under "ols", and random effects under "mixed".
#' @param weigh The number of further weighings for weighing_plan.csv, or 0 for no plan. By default the plan aims at a
#'   total within 10%, and none is written once that is reached, or with `model`.
#' @param precision In place of `weigh`, half the width of the 95% interval that you want for the total, such as 0.05.
#' @param balance_limit_mg The least mass that your balance weighs well. The plan puts lighter animals into batches.
#' @param life_stage "larva" or "adult": the stage of the insects, for the provisional biomass. By default it is the one
#'   in which each taxon is usually caught.
#' @param classifier A classifier, or its file, for the animals that have no taxon. By default one is fitted to the
#'   labelled animals, if there are three each of two taxa.
#' @param identify Whether animals with no taxon are identified, and then estimated and summed as that taxon.
#' @param device Where any network runs: "auto", "cpu" or "cuda".
#' @param encoder_dir A folder that holds the pretrained networks' weights. By default they are downloaded when they are
#'   needed.
#' @param unit "mg", "µg", "ug" or "g", needed where the weights sheet's header gives none.
#' @param mass_column The sheet's column of weights, needed where it has several.
#' @param specimen_column The sheet's column of names, needed where several could be it.
#' @param batch_column The sheet's column that names the animals that were weighed together, or FALSE if none does. It
#'   is needed where a column 'batch' could also be an oven load.
#' @param decimal "." or ",", needed where the sheet's numbers could be read both ways.
#' @param worksheet The worksheet, needed where the workbook holds several tables.
#' @param ethanol_loss The share of its dry mass that an animal lost in ethanol, such as 0.2; or a column of the weights
#'   sheet that gives it. All masses are then those before preservation. By default nothing is converted.
#' @param ash_share The share of the dry mass that is ash, or a column that gives it. All masses are then ash-free.
#' @param px_per_mm The scale, which adds millimetre columns: one number; or a sheet with `photograph` and its
#'   `px_per_mm`, `dpi` or `scale_bar_mm`; or "resolution", to trust that which a scanner wrote into each file. A table
#'   of images may have its own column `px_per_mm` or `scale_bar_mm`.
#' @param scale_bar_mm The length of the scale bar in every photograph, from which each then gets its scale.
#' @param specimen_from For images with no table: "file" if each image is an animal, "folder" if each folder is, or
#'   "auto". With "object", each image is a tray or dish, and is the `sample` of the animals in it. They are numbered on
#'   pictures in `out`/overlays, from which to weigh them.
#' @param region With "object", where to look, in pixels from the top left corner: a rectangle (left, top, right,
#'   bottom), a circle (x, y, radius), or a list of them. A sheet with those columns and `photograph` gives each its
#'   own.
#' @param min_area_px With "object", the least area of an animal. By default it is 100, or more where the grit is
#'   larger.
#' @param device_areas Whether to use the device's own areas even where there are images.
#' @param overlays Whether to draw contact sheets of the outlines, in `out`/overlays.
#' @param workers The number of threads that measure; every core by default.
#' @param cache A folder that keeps the work on images. It is `out`/.cache by default, so that the same call resumes
#'   after an interruption, and measures only what is new.
#' @param scheduler The address of a Dask scheduler to do the work on images.
#' @param taxon The column of taxa for the model, such as one from the weights sheet, or FALSE for none. By default it
#'   is the one named taxon, or else taxa, morphospecies, species, genus, family or order.
#' @param split A column whose rows stay together when the accuracy is cross-validated, such as the individual.
#' @param size The column of sizes for the model, such as "area_mm2". By default [bm_fit()] chooses it.
#' @param insist The names of specimens whose weights you have checked, or TRUE for all. Otherwise a weight that cannot
#'   be right is listed in weight_problems.csv and left out, and its animal is estimated.
#' @param overwrite Whether to replace those files too, where they are in the way. An input, or a file of the export,
#'   never is.
#' @return The estimates, with a row for each animal: `specimen`, its `sample`, taxon and weight where it has them,
#'   `pred_median`, `pred_mean`, `pred_lower`, `pred_upper`, `model_used` and the flags.
#' @section Notes:
#' The estimates are as good as the weighed animals are like the others. Open report.html first: it says how far off the
#' model was for animals that it had not seen, and which taxa were never weighed. review.html shows the animals, the
#' most doubtful first, and saves your corrections for the next run.
#'
#' @examples
#' folder <- bm_example()$folder
#' estimates <- bm_run(folder, tempfile(), masses = file.path(folder, "weights.csv"))
#' head(estimates)
#' @export
bm_run <- function(export, out, masses = NULL, corrections = NULL, model = NULL, refit = FALSE, samples = NULL,
                   sample_from = NULL, method = NULL, by = NULL, weigh = NULL, precision = NULL,
                   balance_limit_mg = NULL, life_stage = NULL, classifier = NULL, identify = TRUE, device = "auto",
                   encoder_dir = NULL, unit = NULL, mass_column = NULL, specimen_column = NULL, batch_column = NULL,
                   decimal = NULL, worksheet = NULL, ethanol_loss = NULL, ash_share = NULL, px_per_mm = NULL,
                   scale_bar_mm = NULL, specimen_from = "auto", region = NULL, min_area_px = NULL, device_areas = FALSE,
                   overlays = FALSE, workers = NULL, cache = NULL, scheduler = NULL, taxon = NULL, split = NULL,
                   size = NULL, insist = FALSE, overwrite = FALSE) {
  result <- forward("run")
  invisible(result)
}

#' Average the biomass of replicate samples, and compare sites or dates
#'
#' Each sample gives one density, and a sample with no animals gives a zero. The intervals and the test carry both the
#' variation between samples and the model's error. Error that two sites share cancels in their ratio.
#'
#' @param model Any mass model.
#' @param specimens A row for each animal, with its `sample`, the model's predictors, and its weight where it has one.
#' @param samples A sample sheet, as a file or data frame, with a row for each `sample`, empty or not; the `fraction` of
#'   it that was imaged; its `area_m2`; and columns such as its site and date.
#' @param by The columns to average by, from `samples` or from `specimens`. By default all samples are replicates.
#' @param reference A value of one of the `by` columns, such as a site or a date. Each row is compared with the row that
#'   has this value and the same other keys. If two columns have the value, give a list of one entry, named for its
#'   column.
#' @param level The coverage of the intervals.
#' @param use_weights Whether weighed animals count at their weight. If not, every animal is estimated.
#' @param draws The number of draws behind the model's error.
#' @param seed The same seed gives the same intervals.
#' @param frames The frames table, for a model that looks at images, or for `per_frame`.
#' @param per_frame Whether each animal is estimated from the median frame of each camera, in place of its mean size.
#' @return A data frame with the `by` columns; `n_samples`; `mean_mg_m2`, `mean_lower_mg_m2` and `mean_upper_mg_m2`
#'   (named for the response's unit); the mean individuals, `n_per_m2`; and `n_no_estimate`. If the sheet has no areas,
#'   the means are of whole samples, in `mean_mg` and `n_per_sample`. A `reference` adds `ratio`, `ratio_lower`,
#'   `ratio_upper` and `p_value`, which tests a ratio of 1. The rows follow a factor's levels, or else the sheet's
#'   order.
#' @section Notes:
#' The intervals are worked out on the log scale, and are very wide for two or three samples that differ much.
#'
#' One sample, or samples that are all empty, give no interval and no test. Samples are taken to be independent, so a
#' plot that was sampled on two dates is not paired with itself. The p-values are not adjusted for multiple comparisons.
#'
#' Every sample counts equally, whatever its area. [bm_totals()] pools the samples, and so gives another density where
#' their areas differ.
#'
#' @examples
#' example <- bm_example()
#' model <- bm_fit(example$specimens)
#' samples <- read.csv(file.path(example$folder, "samples.csv"))
#' bm_sample_means(model, example$specimens, samples, by = "site", reference = samples$site[[1]])
#' @export
bm_sample_means <- function(model, specimens, samples, by = NULL, reference = NULL, level = 0.95, use_weights = TRUE,
                            draws = 2000, seed = 0, frames = NULL, per_frame = FALSE) {
  forward("sample_means")
}

#' How well the taxa, and the domains, stand apart in a map
#'
#' @param embedding A table from [bm_embed_domains()], with `domain`, `taxon`, `x` and `y`.
#' @return A data frame with a row for the taxa within each `domain`, one for the taxa in "both", and one for the
#'   domains themselves. `clusters` says which is scored ("taxon" or "domain"), `n` counts the frames, and `silhouette`
#'   runs from -1 to 1. High is good for the taxa. For the domains, near 0 is good: the features do not tell them apart.
#' @examples
#' bm_silhouettes(data.frame(domain = rep(c("a", "b"), each = 4), taxon = c("p", "q"), x = c(0, 5), y = 1:8 / 8))
#' @export
bm_silhouettes <- function(embedding) {
  forward("silhouettes")
}

#' Write a simulated export with known truth
#'
#' The folder gets `images/`, as the device writes it; `weights.csv`, with every animal's sample and the weights of
#' some; `samples.csv`, with five samples from two sites, of which one has no animals; and `truth.csv`.
#'
#' @param folder A new or empty folder, or one that is just as the same call left it.
#' @param specimens The number of animals. They are shared among five body plans, which are the taxa, and four samples.
#' @param layout "2021" (two tables for the whole export) or "2024" (tables and masks in each run's folder).
#' @param sideways Whether animals cross the image from left to right, rather than from top to bottom.
#' @param background "steel" or "violet", the colours and noise of two real devices. It applies only where images are
#'   drawn.
#' @param frame_gap_s The mean time between one camera's frames, between 0.004 and 1 s. Real devices take 0.02 to 0.2 s;
#'   longer gaps give fewer frames.
#' @param weighed The share of the animals, from 0 to 1, that have a weight in `weights.csv`.
#' @param faults Whether up to three animals in ten suffer one of the faults that real exports have, such as a corrupt
#'   image, bubbles, a second drop, or getting stuck.
#' @param images Whether to draw the frames, or write only the tables, which is much quicker.
#' @param seed The same seed and settings give the same export, whatever the number of workers.
#' @param workers The number of threads; every core by default.
#' @return The truth, as in `truth.csv`: a data frame with a row for each animal, and the columns `specimen`, `taxon`,
#'   `sample`, `mass_mg` (dry), `area_px` (the mean of its views), `speed_px_s` and `fault` (missing if it has none).
#' @section Notes:
#' Accuracy on simulated animals says nothing about real ones. Their masses are spread like those in "Computer
#' vision-based estimation of invertebrate biomass", but their bodies are ovals with legs, they never tumble, and their
#' speed follows from their mass by a drag law. Use them to try out an analysis, not to fit a model for real samples.
#'
#' @examples
#' truth <- bm_simulate(tempfile(), 10, images = FALSE)
#' head(truth)
#' @export
bm_simulate <- function(folder, specimens = 60, layout = "2021", sideways = FALSE, background = "steel",
                        frame_gap_s = 0.1, weighed = 0.6, faults = TRUE, images = TRUE, seed = 0, workers = NULL) {
  result <- forward("simulate")
  invisible(result)
}

#' Summarize the frames of each animal, and join its weight
#'
#' @param frames A table from [bm_measure()] or [bm_read_frames()]. It needs `specimen` and `area_px`, and for speeds
#'   `time` and `position_px`. Its other columns are carried along where they have one value for each animal. The frames
#'   of several exports may be stacked.
#' @param masses The weights sheet, as a file or a data frame; or a list of them. Its other columns are carried along.
#'   Weights that cannot be used are named in a warning, and listed by [bm_check_masses()].
#' @param sample_from Where each animal's sample comes from: "folder", the one that holds it, or "folder 2", the one
#'   above; "export"; a column, such as "station"; a piece of its name, as in `"{sample}_*"`; or a sheet with `specimen`
#'   and `sample`. Several are joined, as in "station + date". Samples of one name on several dates, or in several
#'   exports, are kept apart.
#' @param corrections The corrections sheet, as a file or a data frame. Each row has a `specimen`, perhaps its `export`,
#'   and a `reason`. It says yes under `exclude`, for the animal or for one [bm_run()] or `frame` of it; or gives
#'   another `taxon`, `sample` or size, such as `area_px`; or says yes under `insist`, for a weight that you have
#'   checked.
#' @param unit "mg", "µg", "ug" or "g", needed where the sheet's header gives none.
#' @param mass_column The sheet's column of weights, needed where it has several.
#' @param specimen_column The sheet's column of names, needed where several could be it.
#' @param batch_column The sheet's column that names the animals that were weighed together, or FALSE if none does. It
#'   is needed where a column 'batch' could also be an oven load.
#' @param decimal "." or ",", needed where the sheet's numbers could be read both ways.
#' @param worksheet The worksheet, needed where a workbook holds several tables.
#' @param ethanol_loss The share of its dry mass that an animal lost in ethanol, such as 0.2; or a column that gives it
#'   for each weighed animal. The weights are raised to what they were before. By default nothing is converted.
#' @param ash_share The share of the dry mass that is ash, or a column that gives it. The weights become ash-free.
#' @param px_per_mm The scale; that of each animal's frames by default. Millimetre columns are added when there is one.
#' @param min_frames A sequence is short when no camera has this many usable frames of one drop.
#' @param min_speed_px_s An animal that is slower, or is not clearly moving down, is not sinking.
#' @param speed_ratio Cameras or drops disagree when their speeds differ by this factor.
#' @param camera_area_ratio Cameras disagree when their areas differ by this factor.
#' @param drop_area_ratio Drops disagree when their areas differ by this factor.
#' @return A data frame with a row for each specimen, in order of first appearance: `specimen` and `taxon`; the counts
#'   `n_runs`, `n_cameras`, `n_frames` and `n_frames_used`; `area_px` and the other sizes; `speed_px_s`,
#'   `speed_se_px_s`, `speed_px_frame` and `speed_lower_px_s`; `export`, if there are several; the carried columns;
#'   `mass_mg`; and the flags. An animal that the corrections leave out has no row.
#' @section Notes:
#' A size is the mean, over runs and cameras, of each one's 10% trimmed mean. Two cameras see different sides, so an
#' animal that only one of them saw is measured less well. Speeds can be compared only within one liquid.
#' `body_length_px` is that of the camera that saw more of it, since an animal that points at one looks short.
#'
#' A name that several exports use is several animals, called "may/a1" and "june/a1". So is one that the device uses
#' again after more than 14 days. If it is used again sooner, `flag_drops_disagree` may be the only sign.
#'
#' @examples
#' example <- bm_example()
#' head(bm_summarize(example$frames, masses = file.path(example$folder, "weights.csv")))
#' @export
bm_summarize <- function(frames, masses = NULL, sample_from = NULL, corrections = NULL, unit = NULL, mass_column = NULL,
                         specimen_column = NULL, batch_column = NULL, decimal = NULL, worksheet = NULL,
                         ethanol_loss = NULL, ash_share = NULL, px_per_mm = NULL, min_frames = 4, min_speed_px_s = 5.0,
                         speed_ratio = 1.3, camera_area_ratio = 2.5, drop_area_ratio = 1.5) {
  forward("summarize")
}

#' Give the draws behind the intervals of [bm_totals()]
#'
#' @param model Any mass model.
#' @param specimens A row for each animal, with the model's predictors, and its weight where it has one.
#' @param by The columns to sum by, from `specimens` or from `samples`. By default there is one total.
#' @param samples A sample sheet, with `sample`, the `fraction` of it that was imaged, and its `area_m2`. It adds
#'   densities.
#' @param use_weights Whether weighed animals count at their weight. If not, every animal is estimated.
#' @param draws The number of draws.
#' @param seed The same seed gives the same draws.
#' @param frames The frames table, for a model that looks at images, or for `per_frame`.
#' @param per_frame Whether each animal is estimated from the median frame of each camera, in place of its mean size.
#' @return A data frame with the `by` columns, `draw`, and `biomass_mg` (named for the response's unit), with the
#'   density too where there is a sample sheet. One draw has one set of coefficients throughout.
#' @section Notes:
#' The draws carry the model's error and that of subsampling, and not the variation between field samples. So they
#' cannot show that two sites or dates differ: use [bm_sample_means()] for that.
#'
#' Each subsampled total allows for animals that were missed, even where none was found. Adding up the draws of many
#' small totals adds up those allowances, so ask for the sum that you want with `by`.
#'
#' @examples
#' specimens <- bm_example()$specimens
#' draws <- bm_total_draws(bm_fit(specimens), specimens, by = "sample")
#' with(draws, tapply(biomass_mg, sample, sd))
#' @export
bm_total_draws <- function(model, specimens, by = NULL, samples = NULL, use_weights = TRUE, draws = 2000, seed = 0,
                           frames = NULL, per_frame = FALSE) {
  forward("total_draws")
}

#' Count the animals and sum their mass, with an interval
#'
#' Weighed animals count at their weight, and the rest at `pred_mean`. The interval comes from draws in which all
#' animals share the model's errors.
#'
#' @param model Any mass model.
#' @param specimens A row for each animal, with the model's predictors, and its weight where it has one.
#' @param by The columns to sum by, from `specimens` or from `samples`. By default there is one total.
#' @param samples A sample sheet, as a file or data frame, with `sample`, the `fraction` of it that was imaged, and its
#'   `area_m2`. It adds densities, whose intervals include subsampling error, and keeps empty samples as zeros.
#'   `specimens` then needs `sample` too.
#' @param level The coverage of the intervals.
#' @param use_weights Whether weighed animals count at their weight. If not, every animal is estimated.
#' @param draws The number of draws behind the intervals.
#' @param seed The same seed gives the same intervals.
#' @param frames The frames table, for a model that looks at images, or for `per_frame`.
#' @param per_frame Whether each animal is estimated from the median frame of each camera, in place of its mean size.
#' @return A data frame with the `by` columns; the counts `n`, `n_weighed` and `n_no_estimate`; `biomass_mg`,
#'   `biomass_lower_mg` and `biomass_upper_mg` (named for the response's unit); with a sample sheet, the same per m² or
#'   for the whole sample; and the shares of the biomass that rest on unseen taxa, extrapolation and other conditions.
#'   The rows follow a factor's levels, or else the sample sheet's order, or else are sorted.
#' @section Notes:
#' Animals with no estimate are missing from the biomass, so look at `n_no_estimate`. The interval is for these samples
#' alone: it does not cover misidentification, or variation between field samples. To compare sites or dates, use
#' [bm_sample_means()].
#'
#' A taxon that was not found in a subsample may be in the rest of the sample, so its upper limit is above zero.
#'
#' @examples
#' example <- bm_example()
#' model <- bm_fit(example$specimens)
#' example$specimens |> bm_totals(model, by = "taxon")
#' bm_totals(model, example$specimens, by = "site", samples = file.path(example$folder, "samples.csv"))
#' @export
bm_totals <- function(model, specimens, by = NULL, samples = NULL, level = 0.95, use_weights = TRUE, draws = 2000,
                      seed = 0, frames = NULL, per_frame = FALSE) {
  forward("totals")
}

#' Area and sinking speed for each run and camera
#'
#' @param frames A table from [bm_measure()] or [bm_read_frames()]. It needs `specimen` and `area_px`, and for speeds
#'   `time` and `position_px`.
#' @return A data frame with a row for each run and camera: `specimen`, `run`, `camera`, `taxon`, `n_frames`,
#'   `n_frames_used`, the 10% trimmed mean of each size, and the body measures where the frames have them. `speed_px_s`
#'   is the slope of a robust line through `n_timed` positions against time, with its standard error `speed_se_px_s`.
#'   `speed_lower_px_s` bounds a speed too quick to time. `speed_px_frame` is equation 6 of "Computer vision-based
#'   estimation of invertebrate biomass". With `flag_interrupted`, the animal stuck or the clock stepped, and the speeds
#'   are those of its free fall.
#' @section Notes:
#' `speed_px_frame` divides the distance by the number of frames, not of steps between them, and assumes a fixed frame
#' rate. It is too low for short runs, so prefer `speed_px_s`.
#'
#' @examples
#' head(bm_tracks(bm_example()$frames))
#' @export
bm_tracks <- function(frames) {
  forward("tracks")
}

#' Write predictions in the format of the CSIRO Image2Biomass competition: `sample_id` and `target`
#'
#' @param predictions A table from a pasture model's `predict()`, with `image`, `component` and `pred_mean`. Every row
#'   needs an estimate.
#' @param path The CSV file.
#' @return Nothing.
#' @examples
#' quadrats <- bm_example_pasture()
#' bm_write_submission(predict(bm_fit_pasture(quadrats), quadrats), tempfile(fileext = ".csv"))
#' @export
bm_write_submission <- function(predictions, path) {
  result <- forward("write_submission")
  invisible(result)
}

#' Write a table as UTF-8 CSV; or for Excel or as Parquet, if `path` ends in .xlsx or .parquet
#'
#' @param table The data frame, which may have any columns. Its row labels are not written.
#' @param path The file. Its folder is made if need be, and a file that is there already is replaced only once the new
#'   one is whole. A blank plan from [bm_plan_weighing()] never replaces one that has been filled in.
#' @return Nothing.
#' @section Notes:
#' A text file has decimal points, and commas between its cells, or tabs if it ends in .tsv. Text that a spreadsheet
#' would run as a formula gets an apostrophe before it, which [bm_read_table()] removes and other readers do not. In a
#' workbook, text stays text, so that Excel does not turn 007 into 7. Only Parquet keeps each column's type.
#'
#' @examples
#' bm_write_table(bm_example()$specimens, tempfile(fileext = ".csv"))
#' @export
bm_write_table <- function(table, path) {
  result <- forward("write_table")
  invisible(result)
}
