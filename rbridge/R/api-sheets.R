# Written by tools/generate.py from the Python package. Change it there.

#' Read a CSV, Excel or Parquet table, keeping identifiers such as 007 as text
#'
#' @param path The file. Separator, encoding, decimal mark and a title above the header are found from its contents.
#' @param decimal "." or ",", needed only where a column's numbers could be read both ways.
#' @param worksheet The worksheet, needed only where a workbook holds several tables.
#' @return A data frame.
#' @examples
#' bm_read_table(file.path(bm_example()$folder, "samples.csv"))
#' @export
bm_read_table <- function(path, decimal = NULL, worksheet = NULL) {
  forward("read_table")
}

#' Write a table as UTF-8 CSV, or as Parquet if `path` ends in .parquet
#'
#' In a CSV, text that a spreadsheet would run as a formula gets an apostrophe before it, which [bm_read_table()]
#' removes.
#'
#' @param table The data frame.
#' @param path The file. It is replaced only once the new one is whole.
#' @return Nothing.
#' @examples
#' bm_write_table(bm_example()$specimens, tempfile(fileext = ".csv"))
#' @export
bm_write_table <- function(table, path) {
  result <- forward("write_table")
  invisible(result)
}
