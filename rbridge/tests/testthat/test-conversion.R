every_type <- function() {
  data.frame(
    double = c(1.5, NA, -Inf), integer = c(1L, NA, -.Machine$integer.max), large = c(2^31 + 1, NA, 2^53),
    logical = c(TRUE, NA, FALSE), text = c("NA", NA, "p\u00e4iv\u00e4nkorento \u873b"), blank = c("", " ", "007"),
    factor = factor(c("b", NA, "NA"), c("unused", "b", "NA")), ordered = ordered(c("low", NA, "low"), c("low", "high")),
    helsinki = as.POSIXct(c("2024-10-29 12:10:51.5", NA, "1960-07-01 00:00:00.0"), tz = "Europe/Helsinki"),
    auckland = as.POSIXct(c("2024-01-01 01:00:00", NA, "2024-07-01 01:00:00"), tz = "Pacific/Auckland"),
    date = as.Date(c("2024-02-29", NA, "1900-01-01")), duration = as.difftime(c(1.5, NA, 0), units = "secs"),
    no_logical = NA, no_text = NA_character_, no_double = NA_real_, no_integer = NA_integer_,
    `odd name (%)` = 1:3, check.names = FALSE
  )
}

there_and_back <- function(x) pybiomass:::call_python("identity", list(x = x))

test_that("every column type comes back as it went, at any length", {
  for (rows in list(1:3, 1, 2, integer())) {
    table <- every_type()[rows, ]
    rownames(table) <- NULL
    expect_identical(there_and_back(table), table)
  }
})

test_that("Python sees the values, not only R", {
  path <- tempfile(fileext = ".csv")
  bm_write_table(every_type()[c("integer", "logical", "text", "factor", "helsinki", "date")], path)
  lines <- readLines(path, encoding = "UTF-8")
  expect_identical(lines[2:3], c("1,TRUE,NA,b,2024-10-29 12:10:51.500+02:00,2024-02-29", ",,,,,"))
})

test_that("tibbles, Latin-1 text and local times are accepted", {
  text <- iconv("\u00b5g", "UTF-8", "latin1")
  now <- as.POSIXct("2024-06-01 12:00:00")
  back <- there_and_back(tibble::tibble(text = text, now = now))
  expect_identical(class(back), "data.frame")
  expect_identical(back$text, "\u00b5g")
  expect_equal(as.double(back$now), as.double(now))
  expect_identical(format(back$now), format(now))
})

test_that("the device's clock does not shift with TZ, and pyarrow is not needed", {
  block <- tempfile()
  dir.create(block)
  writeLines("raise ImportError('blocked')", file.path(block, "pyarrow.py"))
  saveRDS(every_type(), file.path(block, "table.rds"))
  search_path <- paste(block, Sys.getenv("PYTHONPATH"), sep = .Platform$path.sep)
  said <- in_new_r(c(
    sprintf("table <- readRDS(%s)", deparse(file.path(block, "table.rds"))),
    "same <- identical(pybiomass:::call_python('identity', list(x = table)), table)",
    "cat(same, reticulate::py_module_available('pyarrow'), format(min(bm_example(15)$frames$time), '%H:%M'))"
  ), c("TZ=Pacific/Auckland", paste0("PYTHONPATH=", shQuote(search_path))))
  expect_match(said, "TRUE FALSE 09:00", all = FALSE)
})

test_that("a list column is refused by name", {
  table <- data.frame(a = 1:2, b = I(list(1, 2:3)))
  expect_error(there_and_back(table), "column 'b' is a list", class = "pybiomass_input_error")
})

test_that("a formula crosses as its text, or with no response as the columns that it lists", {
  expect_identical(there_and_back(log(y) ~ x + (1 | g)), "log(y) ~ x + (1 | g)")
  expect_identical(there_and_back(~ sample + taxon), c("sample", "taxon"))
  expect_input_error(there_and_back(~ log(x)), "can only list columns")
})

test_that("a data.table, a scaled column and a labelled one cross as their values", {
  skip_if_not_installed("data.table")
  table <- data.table::data.table(day = data.table::as.IDate("2024-05-01") + 0:2, key = "day")
  expect_identical(there_and_back(table), data.frame(day = as.Date("2024-05-01") + 0:2))
  table <- data.frame(row = 1:3)
  table$scaled <- scale(1:3)
  table$labelled <- structure(c(1, NA, 2), labels = c(up = 1), class = c("haven_labelled", "vctrs_vctr", "double"))
  expect_identical(there_and_back(table), data.frame(row = 1:3, scaled = c(-1, 0, 1), labelled = c(1, NA, 2)))
  table$both <- cbind(1:3, 4:6)
  expect_input_error(there_and_back(table), "'both' is a matrix")
})

test_that("a column's units must be those in its name", {
  with_units <- function(name, numerator, denominator = character()) {
    units <- structure(list(numerator = numerator, denominator = denominator), class = "symbolic_units")
    list2DF(stats::setNames(list(structure(2, units = units, class = "units")), name))
  }
  expect_identical(there_and_back(with_units("mass_mg", "mg")), data.frame(mass_mg = 2))
  expect_identical(there_and_back(with_units("area_m2", c("m", "m"))), data.frame(area_m2 = 2))
  expect_identical(there_and_back(with_units("speed_mm_s", "mm", "s")), data.frame(speed_mm_s = 2))
  expect_input_error(there_and_back(with_units("mass_mg", "g")), "'mass_mg' is in g, unlike its name")
  expect_input_error(there_and_back(with_units("area_m2", c("cm", "cm"))), "'area_m2' is in cm2")
})
