#' Simulated specimens to try things on
#'
#' @param specimens The number of simulated animals. Six in ten have a weight.
#' @param images Whether to draw and measure their images, which takes a few seconds.
#' @return A list of `frames`, `specimens` and the simulated export's `folder`.
#' @examples
#' head(bm_example()$specimens)
#' @export
bm_example <- function(specimens = 80, images = FALSE) {
  check_flag(images, "images")
  name <- deparse1(list(specimens, images))
  if (is.null(the$examples[[name]])) {
    the$examples[[name]] <- simulate_example(specimens, images)
  }
  the$examples[[name]]
}

simulate_example <- function(specimens, images) {
  folder <- tempfile("simulated")
  frame_gap_s <- if (images) 0.4 else 0.1 # images take time to draw, so there are fewer of them
  bm_simulate(folder, specimens, frame_gap_s = frame_gap_s, weighed = 0.6, images = images)
  frames <- if (images) bm_measure(folder) else bm_read_frames(folder)
  list(frames = frames, specimens = bm_summarize(frames, file.path(folder, "weights.csv")), folder = folder)
}

#' Simulated quadrats to try things on
#'
#' @param quadrats The number of quadrats. They have made-up features in place of photographs.
#' @return A data frame with `image`, `site`, `feature_1`, `feature_2`, `green_g` and `dead_g`.
#' @examples
#' head(bm_example_pasture())
#' @export
bm_example_pasture <- function(quadrats = 60) {
  if (!is.numeric(quadrats) || !isTRUE(quadrats >= 1 & quadrats %% 1 == 0)) {
    abort(sprintf("`quadrats` must be a whole number of at least 1, not %s.", first_line_of_code(quadrats)))
  }
  # Sines stand in for random numbers, so that the table is always the same, and R's generator is left alone.
  number <- seq_len(quadrats)
  feature_1 <- sin(number)
  feature_2 <- cos(3 * number)
  data.frame(
    image = paste0("simulated", number),
    site = letters[number %% 6 + 1],
    feature_1 = feature_1,
    feature_2 = feature_2,
    green_g = (5 + 2 * feature_1 + 0.3 * sin(11 * number))^2,
    dead_g = (3 + feature_2 + 0.3 * cos(17 * number))^2
  )
}
