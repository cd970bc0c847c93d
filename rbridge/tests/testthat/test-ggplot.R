skip_if_not_installed("ggplot2", "3.5.0")

figures <- suppressMessages(suppressWarnings(every_figure()))

# A built layer's numbers and colours, in an order that both libraries give alike.
comparable <- function(layer, columns) {
  names(layer) <- sub("^color$", "colour", names(layer))
  layer$PANEL <- as.character(layer$PANEL)
  layer <- lapply(layer[columns], function(values) {
    if (is.numeric(values)) round(as.double(values), 8) else toupper(values)
  })
  layer <- as.data.frame(layer)
  layer[do.call(order, layer), , drop = FALSE]
}

test_that("every function that draws is among the figures that are tested", {
  drawing <- grep("^bm_plot_", getNamespaceExports("pybiomass"), value = TRUE)
  expect_contains(names(figures), sub("^bm_plot_", "", drawing))
})

for (name in one_in(2, names(figures))) {
  figure <- figures[[name]]

  test_that(sprintf("ggplot2 builds the same layers and axes as plotnine: %s", name), {
    expect_s3_class(figure, "ggplot")
    ours <- expect_silent(ggplot2::ggplot_build(figure))
    theirs <- built_by_plotnine(figure)
    for (index in seq_along(theirs$layers)) {
      layer <- figure$layers[[index]]
      coloured <- intersect(c("colour", "fill", "label"), c(names(layer$computed_mapping), names(layer$aes_params)))
      columns <- c("PANEL", intersect(placing, names(theirs$layers[[index]])), coloured)
      if (inherits(layer$position, "PositionJitter")) {
        columns <- setdiff(columns, "x") # each library draws its own random numbers
      }
      if (inherits(layer$geom, "GeomRibbon")) {
        columns <- setdiff(columns, "y") # it is not drawn
      }
      if (inherits(layer$geom, "GeomTile")) {
        columns <- setdiff(columns, "fill") # each library blends a gradient's ends in its own colour space
      }
      expected <- comparable(theirs$layers[[index]], columns)
      expect_equal(comparable(ours$data[[index]], columns), expected, ignore_attr = TRUE, tolerance = 1e-6)
    }
    text <- drawn_text(figure)
    expect_true(all(theirs$titles %in% text))
    for (axis in c("x", "y")) {
      view <- ours$layout$panel_params[[1]][[axis]]
      if (view$is_discrete()) {
        expect_identical(as.character(view$get_labels()), gsub("\\$", "$", theirs$ticks[[axis]], fixed = TRUE))
      }
      if (name != "domains") { # a map has no ticks
        expect_contains(text, view$get_labels()[!is.na(view$get_breaks())])
      }
    }
  })
}

for (name in one_in(8, names(figures))) {
  figure <- figures[[name]]

  test_that(sprintf("it is restyled, saved and drawn again as any ggplot is: %s", name), {
    bytes <- serialize(figure, NULL)
    expect_length(grepRaw("python.builtin", bytes, fixed = TRUE), 0)
    restyled <- unserialize(bytes) + ggplot2::theme_minimal() + ggplot2::labs(x = "across", y = "up")
    expect_contains(expect_silent(drawn_text(restyled)), c("across", "up"))
    expect_silent(ggplot2::ggsave(tempfile(fileext = ".pdf"), figure, width = 7, height = 7))
  })
}

test_that("users' text is drawn as it was typed", {
  expect_contains(drawn_text(figures$predictors_awkward), c(awkward_names, "q() + `$x$`"))
  expect_contains(drawn_text(figures$masses_awkward), awkward_names)
  expect_contains(drawn_text(figures$totals_three_keys), awkward_names)
})

test_that("ticks are labelled as in Python", {
  expect_identical(plain_numbers(c(0.001, 0.3, 1e4, 1e6)), c("0.001", "0.3", "10,000", "1,000,000"))
  expect_contains(drawn_text(figures$confusion), c("0%", "50%", "100%"))
})

test_that("a gradient runs between the same colours", {
  tiles <- ggplot2::layer_data(figures$confusion)
  share <- figures$confusion$data$share
  expect_setequal(tiles$fill[share == 0], "#FFFFFF")
  expect_setequal(tiles$fill[share == 1], "#0072B2")
})

test_that("a figure can be split by a column of the table that it was drawn from", {
  for (name in c("masses", "predictions", "groups", "model.fit", "model.residuals", "totals", "domains", "confusion")) {
    built <- ggplot2::ggplot_build(figures[[name]] + ggplot2::facet_wrap(~taxon))
    expect_setequal(as.character(built$layout$layout$taxon), as.character(figures[[name]]$data$taxon))
  }
  fit <- figures$model.fit + ggplot2::facet_wrap(~taxon)
  points <- ggplot2::layer_data(fit, 1)
  lines <- ggplot2::layer_data(fit, 2)
  expect_identical(tapply(lines$colour, lines$PANEL, unique), tapply(points$colour, points$PANEL, unique))
})

test_that("a legend takes another title, and follows a factor's levels", {
  specimens <- example_specimens()
  levels <- sort(unique(specimens$taxon), decreasing = TRUE)
  specimens$taxon <- factor(specimens$taxon, levels)
  text <- drawn_text(bm_plot_predictors(specimens) + ggplot2::labs(colour = "Kind"))
  expect_contains(text, "Kind")
  expect_identical(text[text %in% levels], levels)
})

test_that("patchwork joins figures, with each other and with any ggplot", {
  skip_if_not_installed("patchwork")
  own <- ggplot2::ggplot(cars, ggplot2::aes(speed, dist)) + ggplot2::geom_point()
  joined <- list(
    figures$masses + figures$model.qq,
    own + figures$model.qq,
    figures$model.qq + own,
    (figures$masses | figures$model.qq) / figures$totals & ggplot2::theme_minimal(),
    patchwork::wrap_plots(figures[c("masses", "model.qq")]) + figures$groups
  )
  for (figure in joined) {
    expect_s3_class(figure, "patchwork")
    expect_contains(drawn_text(figure), "normal quantile")
  }
})

test_that("a saved figure is drawn where Python cannot start", {
  path <- tempfile(fileext = ".rds")
  saveRDS(figures$predictions, path)
  code <- c(
    sprintf("figure <- readRDS(%s) + ggplot2::theme_classic()", deparse(path)),
    "ggplot2::ggsave(tempfile(fileext = '.png'), figure, width = 4, height = 3)",
    "cat(reticulate::py_available())"
  )
  expect_identical(in_new_r(code, "RETICULATE_PYTHON=none"), "FALSE")
})

test_that("plot() draws and returns ggplots, and takes a resolution as before", {
  model <- bm_fit(example_specimens())
  folder <- tempfile()
  dir.create(folder)
  grDevices::png(file.path(folder, "%d.png"))
  drawn <- plot(model, "all", dpi = 50)
  print(figures$masses, dpi = 50)
  plot(figures$masses, dpi = 50)
  grDevices::dev.off()
  expect_s3_class(drawn$qq, "ggplot")
  expect_length(dir(folder), length(drawn) + 2)
})
