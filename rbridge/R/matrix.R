# The table of bm_biomass_matrix() as vegan takes it, with numbers alone. Its keys are the columns that are not numbers.
as_community_matrix <- function(table) {
  is_key <- !vapply(table, is.numeric, logical(1))
  keys <- table[is_key]
  labels <- do.call(paste, c(unname(lapply(keys, as.character)), sep = "_"))
  biomass <- table[!is_key]
  rownames(biomass) <- make.unique(labels)
  if (ncol(keys) > 1) {
    rownames(keys) <- rownames(biomass)
    attr(biomass, "keys") <- keys
  }
  biomass
}
