test_that("a classifier names a taxon for each specimen of the frames that it is given", {
  animals <- ellipses()
  classifier <- model_makers(animals)$classifier()
  expect_identical(predict(classifier, animals[1:3, ])$specimen, animals$specimen[1:3])
  expect_input_error(predict(classifier), "`newdata` is needed")
  expect_input_error(predict(classifier, animals, level = 0.9), "`level` does not apply")
})
