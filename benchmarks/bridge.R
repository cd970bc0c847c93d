# A warm call from R beside the same call inside Python, and the crossing of a large frames table.
#
# Usage: Rscript benchmarks/bridge.R
library(pybiomass)
options(pybiomass.progress = FALSE)

n_animals <- 1000
n_large_rows <- 120000
repeats <- 7

# The least time of some calls of an R function.
r_ms <- function(work) {
  seconds <- replicate(repeats, system.time(suppressWarnings(work()))[["elapsed"]])
  1000 * min(seconds)
}

# The least time of a Python expression, timed inside Python.
python_ms <- function(code) {
  timing <- sprintf("min(timeit.repeat(lambda: %s, number=1, repeat=%d))", code, repeats)
  1000 * reticulate::py_eval(timing)
}

# The time that R may take for a call: a fifth more than Python's, and 20 ms.
allowance_ms <- function(in_python_ms) {
  1.2 * in_python_ms + 20
}

example <- bm_example(n_animals)
frames <- example$frames
specimens <- example$specimens
model <- bm_fit(specimens)

# The same three objects, in Python.
reticulate::py_run_string(sprintf("
import timeit
import warnings
import pybiomass as pb
warnings.simplefilter('ignore')
folder = r'%s'
frames = pb.read_frames(folder)
specimens = pb.summarize(frames, folder + '/weights.csv')
model = pb.fit(specimens)", example$folder))

# Each Python expression, and the same call in R.
calls <- list(
  "pb.summarize(frames)" = function() bm_summarize(frames),
  "pb.fit(specimens)" = function() bm_fit(specimens),
  "model.predict(specimens)" = function() predict(model, specimens),
  "model.tidy()" = function() tidy(model),
  "pb.totals(model, specimens, 'taxon')" = function() bm_totals(model, specimens, "taxon"),
  "pb.cross_validate(specimens)" = function() bm_cross_validate(specimens)
)
cat(nrow(specimens), "simulated animals,", nrow(frames), "frames\n")
for (code in names(calls)) {
  in_python <- python_ms(code)
  in_r <- r_ms(calls[[code]])
  share <- in_r / allowance_ms(in_python)
  cat(sprintf("%-38s Python %4.0f ms, R %4.0f ms: %.2f of the allowance\n", code, in_python, in_r, share))
}

# Every path differs, as in a real table.
large <- frames[rep_len(seq_len(nrow(frames)), n_large_rows), ]
large$path <- sprintf("images/%d.png", seq_len(n_large_rows))
both_ways <- r_ms(function() pybiomass:::call_python("identity", list(x = large)))
cat(sprintf("%d rows of %d columns, to Python and back: %.0f ms\n", n_large_rows, ncol(large), both_ways))
