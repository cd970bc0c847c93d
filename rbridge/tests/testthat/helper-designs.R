# A simulated, unbalanced experiment: factors a, b and c, numbers x and z, case weights w, and crossed groups g and h.
# The plots are nested in g, and `copy` is another name for a.
experiment <- function(n = 240) {
  set.seed(3)
  draw <- function(levels) factor(sample(levels, n, TRUE, prob = sqrt(seq_along(levels))))
  rows <- data.frame(
    a = draw(c("a1", "a2", "a3")), b = draw(c("b1", "b2", "b3")), c = draw(c("c1", "c2")),
    g = draw(letters[1:12]), h = draw(LETTERS[1:7]), plot = draw(c("p", "q", "r")),
    x = rnorm(n, 3), z = runif(n), w = exp(rnorm(n, sd = 0.7))
  )
  rows$c <- factor(ifelse(as.integer(rows$g) %% 2 == 0 & runif(n) < 0.9, "c1", "c2")) # varies mostly between groups
  rows$copy <- rows$a
  plots <- interaction(rows$g, rows$plot)
  effects <- rnorm(12)[rows$g] + rnorm(12, sd = 0.5)[rows$g] * rows$x + rnorm(7)[rows$h] + rnorm(36, sd = 0.7)[plots]
  rows$y <- 20 + 0.4 * as.integer(rows$a) * as.integer(rows$b) + rows$x + effects + rnorm(n) / sqrt(rows$w)
  rows
}

# lmerTest's fit, to a tolerance that leaves its optimizer out of the comparison.
lmer_fit <- function(formula, rows, ...) {
  control <- lme4::lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10))
  suppressMessages(do.call(lmerTest::lmer, list(formula, rows, control = control, ...)))
}

# Without the notices of aliased columns.
our_fit <- function(formula, rows, ...) {
  suppressWarnings(suppressMessages(do.call(bm_fit, list(rows, formula, ...))))
}

# Cell by cell, since a mean difference would hide a small p-value beside a sum of squares. P-values go by their logs.
expect_same_table <- function(ours, theirs, label = NULL, tolerance = 1e-4) {
  testthat::expect_identical(dimnames(ours), dimnames(theirs), label = label)
  figures <- function(table) {
    cells <- as.matrix(table)
    is_p_value <- startsWith(colnames(cells), "Pr(")
    cells[, is_p_value] <- log(pmax(cells[, is_p_value], .Machine$double.xmin))
    cells
  }
  found <- figures(ours)
  expected <- figures(theirs)
  testthat::expect_identical(is.na(found), is.na(expected), label = label)
  differences <- abs(found - expected) / pmax(abs(expected), 1)
  testthat::expect_lt(max(0, differences, na.rm = TRUE), tolerance, label = label)
}
