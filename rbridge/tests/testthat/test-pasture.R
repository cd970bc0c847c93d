test_that("a pasture model estimates the quadrats that it is given, at any level", {
  quadrats <- bm_example_pasture()
  model <- bm_fit_pasture(quadrats)
  wide <- predict(model, quadrats[1:2, ])
  narrow <- predict(model, quadrats[1:2, ], level = 0.5)
  expect_setequal(wide$image, quadrats$image[1:2])
  expect_true(all(narrow$pred_upper < wide$pred_upper))
  expect_input_error(predict(model), "`newdata` is needed")
})
