rows <- transform(experiment(), day = as.Date("1970-01-01") + round(30 * z))
with_empty_cells <- subset(rows, !(a == "a1" & b == "b1") & !(a == "a3" & b == "b2"))
recoded <- transform(rows, a = ordered(a), b = C(b, contr.sum))
tables <- list(full = rows, empty = with_empty_cells, recoded = recoded)

fixed_parts <- c(
  "a", "0 + a", "a * b", "a * b * c", "x * a", "x * z * c", "x * a * c", "a / x", "a:b", "0 + a * b",
  "0 + x * a", "0 + a + c", "poly(x, 2) * c", "a + copy + x", "a * c + offset(z)",
  "scale(x) * z * c", "day * c"
)

for (name in names(tables)) {
  test_that(paste("a mixed model has lmerTest's tables:", name), {
    for (fixed in one_in(2, fixed_parts)) {
      formula <- as.formula(paste("y ~", fixed, "+ (1 | g)"))
      ours <- our_fit(formula, tables[[name]], weights = tables[[name]]$w)
      theirs <- lmer_fit(formula, tables[[name]], weights = tables[[name]]$w)
      for (type in 1:3) {
        found <- expect_no_warning(anova(ours, type = type))
        expect_same_table(found, suppressMessages(anova(theirs, type = type)), paste(fixed, type))
      }
    }
  })

  test_that(paste("a line has lm's table:", name), {
    for (fixed in c("1", "a / b", fixed_parts)) {
      formula <- as.formula(paste("y ~", fixed))
      ours <- our_fit(formula, tables[[name]], weights = "w")
      expect_equal(anova(ours), anova(lm(formula, tables[[name]], weights = w)), label = fixed)
    }
  })
}

test_that("a main effect is averaged over the levels that it interacts with", {
  formula <- uptake ~ Type * Treatment + (1 | Plant)
  ours <- anova(our_fit(formula, CO2))
  theirs <- anova(lmer_fit(formula, CO2))
  expect_same_table(ours, theirs, "CO2")
  expect_identical(attr(ours, "heading"), attr(theirs, "heading"))
})

test_that("a factor with another nested in it is tested over all that one's levels, which lmerTest does not do", {
  crossed <- anova(lmer_fit(y ~ a * b + (1 | g), rows))["a", ]
  expect_warning(nested <- anova(our_fit(y ~ a / b + (1 | g), rows)), "lmerTest's test of 'a' may differ")
  expect_same_table(nested["a", ], crossed, "a / b")
})

test_that("an interaction without its lower terms is tested given the other terms, which lmerTest does not do", {
  formula <- y ~ a + x:z + (1 | g)
  expect_warning(ours <- anova(our_fit(formula, rows), type = 2), "lmerTest's test of 'x:z' may differ")
  expect_same_table(ours, anova(lmer_fit(formula, rows), type = "marginal"), "x:z")
})

test_that("a line's type III tests are drop1's under contr.sum, whatever its own contrasts", {
  formula <- y ~ a * b + x * c
  sums <- list(a = "contr.sum", b = "contr.sum", c = "contr.sum")
  theirs <- drop1(lm(formula, rows, weights = w, contrasts = sums), ~., test = "F")[-1, ]
  for (table in list(rows, recoded)) {
    ours <- head(anova(our_fit(formula, table, weights = "w"), type = "III"), -1)
    expect_equal(ours$`Sum Sq`, theirs$`Sum of Sq`)
    expect_equal(ours$`Pr(>F)`, theirs$`Pr(>F)`)
  }
})

test_that("a line's type II tests leave out the terms that contain each", {
  ours <- anova(our_fit(y ~ a * b + x * a, with_empty_cells), type = "II")
  last_of <- function(formula, term) anova(lm(terms(formula, keep.order = TRUE), with_empty_cells))[term, "Sum Sq"]
  expect_equal(ours["a", "Sum Sq"], last_of(y ~ b + x + a, "a"))
  expect_equal(ours["b", "Sum Sq"], last_of(y ~ a * x + b, "b"))
  expect_equal(ours["x", "Sum Sq"], last_of(y ~ a * b + x, "x"))
})

test_that("a line's term that another determines is not tested given that other", {
  nested <- transform(rows, ab = interaction(a, b))
  theirs <- drop1(lm(y ~ a + ab + x, nested), test = "F")[-1, ]
  for (type in 2:3) {
    ours <- head(anova(our_fit(y ~ a + ab + x, nested), type = type), -1)
    expect_equal(ours$Df, theirs$Df)
    expect_equal(ours$`F value`, theirs$`F value`)
  }
})

test_that("lines are compared by F, in the order given", {
  formulas <- list(y ~ x * a, y ~ x, y ~ x + a, y ~ x + a)
  ours <- lapply(formulas, our_fit, rows, weights = "w")
  theirs <- lapply(formulas, function(formula) lm(formula, rows, weights = w))
  expect_equal(do.call(anova, ours), do.call(anova, theirs))
  expect_equal(anova(ours[[2]], ours[[1]], test = "F"), anova(theirs[[2]], theirs[[1]]))
})

test_that("mixed models are compared as lme4 compares them, under the names that they were given", {
  line <- our_fit(y ~ x, rows)
  slopes <- our_fit(y ~ x + (x | g), rows)
  heights <- our_fit(y ~ x + (1 | g), rows)
  their_slopes <- lme4::lmer(y ~ x + (x | g), rows)
  their_heights <- lme4::lmer(y ~ x + (1 | g), rows)
  ours <- anova(slopes, line, by_group = heights)
  theirs <- suppressMessages(anova(their_slopes, lm(y ~ x, rows), their_heights))
  expect_identical(rownames(ours), c("line", "by_group", "slopes"))
  expect_identical(names(ours)[-5], names(theirs)[-5]) # lme4 once called the fifth "deviance"
  expect_close(as.matrix(ours), as.matrix(theirs))
  restricted <- anova(their_slopes, their_heights, refit = FALSE)
  expect_close(as.matrix(anova(slopes, heights, refit = FALSE)), as.matrix(restricted))
  expect_input_error(anova(slopes, our_fit(y ~ 1 + (1 | g), rows), refit = FALSE), "other fixed effects")
})

test_that("a test between models that are not nested is warned of", {
  expect_warning(anova(our_fit(y ~ x, rows), our_fit(y ~ a, rows)), "special case")
  expect_warning(anova(our_fit(y ~ offset(x), rows), our_fit(y ~ z, rows)), "special case")
  expect_no_warning(anova(our_fit(y ~ offset(x), rows), our_fit(y ~ x, rows)))
})

test_that("what does not apply is refused as it was written", {
  line <- our_fit(y ~ x, rows)
  expect_input_error(anova(line, line, refit = FALSE), "`refit` does not apply")
  expect_input_error(anova(line, line, type = 2), "`type` does not apply")
  expect_input_error(anova(line, type = 4), "`type` must be 1, 2 or 3")
  expect_input_error(anova(our_fit(y ~ x + (1 | g), rows), ddf = "Kenward-Roger"), "`ddf` must be")
  expect_input_error(anova(line, lm(dist ~ speed, cars)), "`lm(dist ~ speed, cars)` does not apply")
})
