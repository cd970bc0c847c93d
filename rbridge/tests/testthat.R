library(testthat)
library(pybiomass)

test_check("pybiomass")
