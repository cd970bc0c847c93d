# Ordinary models of the data sets of base R, nlme and lme4, written as their users write them.

tables_from <- function(package, names) {
  found <- new.env()
  utils::data(list = names, package = package, envir = found)
  lapply(as.list(found), as.data.frame)
}

with_contrasts <- function(table, column, contrasts) {
  stats::contrasts(table[[column]]) <- contrasts
  table
}

model_tables <- function() {
  tables <- c(
    tables_from("lme4", c("sleepstudy", "Pastes", "Penicillin", "Dyestuff", "cake")),
    tables_from("nlme", c("Orthodont", "Oats", "Machines", "ergoStool", "Rail", "Pixel"))
  )
  air <- datasets::airquality
  air$date <- as.Date(paste(1973, air$Month, air$Day, sep = "-"))
  air$hot <- air$Temp > 80
  air$time <- as.POSIXct(air$date) + 3600 * (seq_len(nrow(air)) %% 7)
  tables$air <- air

  breaks <- datasets::warpbreaks
  tables$breaks_sum <- with_contrasts(breaks, "tension", stats::contr.sum(3))
  tables$breaks_own <- with_contrasts(breaks, "tension", cbind(low = c(2, -1, -1), high = c(0, -1, 1)))
  tables$breaks_gap <- breaks[-(1:9), ]
  tables$machines_named <- with_contrasts(tables$Machines, "Machine", "contr.helmert")
  tables$cars_text <- transform(datasets::mtcars, make = c("a b", "ab", "A_c", "B")[1 + seq_len(32) %% 4])
  tables$sleep_uneven <- tables$sleepstudy[-seq(1, 180, 7), ]
  tables$sleep_uneven$w <- 1 + seq_len(nrow(tables$sleep_uneven)) %% 3
  tables$oats_uneven <- tables$Oats[-c(3, 8, 21, 40, 41, 66), ]
  list2env(tables, parent = globalenv())
}

ols_models <- alist(
  lm(mpg ~ wt, mtcars),
  lm(mpg ~ wt * hp, mtcars),
  lm(mpg ~ ., mtcars),
  lm(mpg ~ . - cyl, mtcars),
  lm(mpg ~ (wt + hp + qsec)^2, mtcars),
  lm(mpg ~ factor(cyl) * wt, mtcars),
  lm(mpg ~ ordered(cyl) + wt, mtcars),
  lm(mpg ~ as.factor(gear) + as.factor(am), mtcars),
  lm(mpg ~ factor(cyl, levels = c(8, 6, 4)), mtcars),
  lm(mpg ~ factor(am, labels = c("auto", "manual")) + wt, mtcars),
  lm(mpg ~ relevel(factor(cyl), ref = "6") + wt, mtcars),
  lm(mpg ~ factor(cyl) * factor(gear), mtcars),
  lm(mpg ~ poly(wt, 2), mtcars),
  lm(mpg ~ poly(hp, 3) * factor(am), mtcars),
  lm(mpg ~ poly(wt, 2, raw = TRUE), mtcars),
  lm(mpg ~ poly(log(hp), degree = 2), mtcars),
  lm(mpg ~ scale(wt) * scale(hp), mtcars),
  lm(mpg ~ scale(wt, scale = FALSE), mtcars),
  lm(scale(mpg) ~ scale(wt), mtcars),
  lm(mpg ~ splines::ns(hp, 3), mtcars),
  lm(mpg ~ splines::ns(wt, df = 4) + am, mtcars),
  lm(mpg ~ splines::ns(wt, knots = c(2.5, 3.5)), mtcars),
  lm(mpg ~ splines::bs(hp, df = 5), mtcars),
  lm(mpg ~ I(wt > 3) + hp, mtcars),
  lm(mpg ~ I(wt > 3 & hp < 200) * qsec, mtcars),
  lm(mpg ~ I(cyl %in% c(4, 6)), mtcars),
  lm(mpg ~ I(wt - mean(wt)) + I((wt - mean(wt))^2), mtcars),
  lm(mpg ~ I(hp / 1e3) + I(1 / wt), mtcars),
  lm(mpg ~ cut(wt, 3), mtcars),
  lm(mpg ~ cut(disp, c(0, 160, 1000, Inf), right = FALSE) + as.logical(am), mtcars),
  lm(mpg ~ cut(hp, c(52, 110, 335), labels = c("weak", "strong"), include.lowest = TRUE), mtcars),
  lm(breaks ~ interaction(wool, tension), breaks_gap),
  lm(Ozone ~ Wind, airquality, na.action = na.omit),
  lm(mpg ~ pmax(wt - 3, 0) + wt, mtcars),
  lm(mpg ~ wt + I(2 * wt) + hp, mtcars),
  lm(mpg ~ wt + offset(-0.03 * hp), mtcars),
  lm(mpg ~ wt, mtcars, weights = 1 / disp),
  lm(mpg ~ wt, mtcars, weights = carb, subset = cyl != 6),
  lm(mpg ~ poly(wt, 2), mtcars, subset = hp > 90),
  lm(mpg ~ wt, mtcars, subset = -(1:5)),
  lm(mpg ~ make + wt, cars_text),
  lm(mpg ~ 0 + wt + wt:factor(am), mtcars),
  lm(log(Volume) ~ log(Girth) + offset(log(Height)), trees),
  lm(log(Volume, 10) ~ log(Girth, 10), trees),
  lm(log10(Volume) ~ log(Girth, base = 2), trees),
  lm(sqrt(dist) ~ speed, cars),
  lm(dist ~ 0 + speed, cars),
  lm(dist ~ 1, cars),
  lm(breaks ~ wool * tension, warpbreaks),
  lm(breaks ~ wool / tension, warpbreaks),
  lm(breaks ~ wool + tension %in% wool, warpbreaks),
  lm(breaks ~ wool:tension - 1, warpbreaks),
  lm(breaks ~ wool:tension, warpbreaks),
  lm(breaks ~ wool * tension, breaks_sum),
  lm(breaks ~ wool + tension, breaks_own),
  lm(breaks ~ wool * tension, breaks_gap),
  lm(breaks ~ wool * tension, warpbreaks, contrasts = list(wool = "contr.sum", tension = contr.helmert)),
  lm(breaks ~ tension, warpbreaks, contrasts = list(tension = contr.treatment(3, base = 2))),
  lm(breaks ~ tension, warpbreaks, contrasts = list(tension = "contr.SAS")),
  lm(breaks ~ relevel(tension, "H") + wool, warpbreaks),
  lm(breaks ~ as.numeric(tension), warpbreaks),
  lm(Sepal.Length ~ Petal.Length * Species, iris),
  lm(Sepal.Length ~ Species / Petal.Length - 1, iris),
  lm(Sepal.Length ~ Species, iris, subset = Species != "setosa"),
  lm(Sepal.Length ~ I(Species == "setosa") + Petal.Width, iris),
  lm(ncases ~ agegp + alcgp, esoph),
  lm(len ~ supp * ordered(dose), ToothGrowth),
  lm(yield ~ block + N * P * K, npk),
  lm(Ozone ~ Solar.R + Wind, air),
  lm(Ozone ~ scale(Wind) + poly(Temp, 2), air),
  lm(Ozone ~ . - Solar.R, airquality),
  lm(Temp ~ date, air),
  lm(Temp ~ time, air),
  lm(Wind ~ hot * Day, air),
  lm(Temp ~ sin(2 * pi * Day / 31) + factor(Month), air)
)

mixed_models <- alist(
  lmer(Reaction ~ Days + (Days | Subject), sleepstudy),
  lmer(Reaction ~ Days + (Days | Subject), sleepstudy, REML = FALSE),
  lmer(Reaction ~ Days + (Days || Subject), sleepstudy),
  lmer(Reaction ~ Days + (1 | Subject) + (0 + Days | Subject), sleepstudy),
  lmer(Reaction ~ 1 | Subject, sleepstudy),
  lmer(Reaction ~ Days | Subject, sleepstudy),
  lmer(Reaction ~ poly(Days, 2) + (1 | Subject), sleepstudy),
  lmer(Reaction ~ poly(Days, 2) + (poly(Days, 2) | Subject), sleepstudy),
  lmer(Reaction ~ splines::ns(Days, 3) + (1 | Subject), sleep_uneven),
  lmer(Reaction ~ scale(Days) + (scale(Days) | Subject), sleep_uneven),
  lmer(Reaction ~ I(Days - mean(Days)) + (1 | Subject), sleepstudy),
  lmer(Reaction ~ Days * I(Days > 4) + (1 | Subject), sleepstudy),
  lmer(Reaction ~ offset(10 * Days) + (1 | Subject), sleepstudy),
  lmer(Reaction ~ ordered(Days) + (1 | Subject), sleep_uneven),
  lmer(Reaction ~ Days + I(2 * Days) + (1 | Subject), sleepstudy),
  lmer(Reaction ~ Days + (Days | Subject), sleepstudy, subset = Days >= 2),
  lmer(Reaction ~ Days + (1 | Subject), sleep_uneven, weights = w),
  lmer(log(Reaction) ~ Days + (Days | Subject), sleepstudy),
  lmer(Yield ~ 1 + (1 | Batch), Dyestuff),
  lmer(travel ~ 1 + (1 | Rail), Rail),
  lmer(strength ~ 1 + (1 | batch / cask), Pastes),
  lmer(strength ~ 1 + (1 | batch) + (1 | batch:cask), Pastes),
  lmer(diameter ~ 1 + (1 | sample) + (1 | plate), Penicillin),
  lmer(angle ~ recipe * temperature + (1 | recipe:replicate), cake),
  lmer(angle ~ recipe + temp + (1 | replicate / recipe), cake),
  lmer(distance ~ age * Sex + (age | Subject), Orthodont),
  lmer(distance ~ I(age - 11) * Sex + (1 | Subject), Orthodont, REML = FALSE),
  lmer(distance ~ factor(age) * Sex + (1 | Subject), Orthodont),
  lmer(yield ~ nitro * Variety + (1 | Block / Variety), Oats),
  lmer(yield ~ ordered(nitro) * Variety + (1 | Block / Variety), oats_uneven),
  lmer(yield ~ factor(nitro) * Variety + (1 | Block), oats_uneven, contrasts = list(Variety = "contr.sum")),
  lmer(score ~ Machine + (1 | Worker / Machine), Machines),
  lmer(score ~ Machine + (Machine | Worker), Machines),
  lmer(score ~ Machine + (1 | Worker), machines_named),
  lmer(effort ~ 0 + Type + (1 | Subject), ergoStool),
  lmer(pixel ~ day + I(day^2) + (day | Dog) + (1 | Dog:Side), Pixel),
  lmer(uptake ~ Type * Treatment + log(conc) + (1 | Plant), CO2),
  lmer(uptake ~ Type * Treatment * log(conc, 10) + (1 | Plant), CO2),
  lmer(weight ~ Time * Diet + (Time | Chick), ChickWeight),
  lmer(log(weight) ~ poly(Time, 2) * Diet + (1 | Chick), ChickWeight),
  lmer(yield ~ N * P + K + (1 | block), npk),
  lmer(Ozone ~ Wind + date + (1 | Month), air),
  lmer(Ozone ~ hot + Solar.R + (1 | Month), air)
)

# These are fitted again under options(contrasts = c("contr.sum", "contr.helmert")).
models_under_options <- alist(
  lm(breaks ~ wool * tension, warpbreaks),
  lm(mpg ~ factor(cyl) * I(wt > 3), mtcars),
  lm(ncases ~ agegp + tobgp, esoph),
  lmer(uptake ~ Type * Treatment + (1 | Plant), CO2),
  lmer(score ~ Machine + (Machine | Worker), Machines)
)

# One such `call` as `ours` and as `theirs`.
fitted_by_both <- function(call, tables) {
  theirs <- call
  theirs[[1]] <- if (call[[1]] == "lm") quote(stats::lm) else quote(lmerTest::lmer)
  ours <- call
  ours[1:3] <- list(quote(bm_fit), call[[3]], call[[2]])
  ours$taxon <- FALSE
  lapply(list(ours = ours, theirs = theirs), function(each) suppressMessages(suppressWarnings(eval(each, tables))))
}
