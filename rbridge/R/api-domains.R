# Written by tools/generate.py from the Python package. Change it there.

#' A t-SNE map of two domains. Where a classifier sees past the domain, crosses and dots of one taxon lie together
#'
#' @param embedding A table from [bm_embed_domains()].
#' @param by The column that gives the colours, such as "domain".
#' @return A figure; see [bm_plotnine()].
#' @examples
#' bm_plot_domains(data.frame(domain = rep(c("a", "b"), each = 4), taxon = c("p", "q"), x = c(0, 5), y = 1:8 / 8))
#' @export
bm_plot_domains <- function(embedding, by = "taxon") {
  forward("plot_domains")
}
