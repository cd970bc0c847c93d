# A warm call from R beside the same call inside Python, and the crossing of a large frames table.
#
# Usage: Rscript benchmarks/bridge.R
library(pybiomass)
options(pybiomass.progress = FALSE)

milliseconds <- function(work) 1000 * min(replicate(7, system.time(suppressWarnings(work()))[["elapsed"]]))

example <- bm_example(1000)
frames <- example$frames
specimens <- example$specimens
model <- bm_fit(specimens)
reticulate::py_run_string(sprintf("
import timeit, warnings, pybiomass as pb
warnings.simplefilter('ignore')
frames = pb.read_frames(r'%1$s')
specimens = pb.summarize(frames, r'%1$s/weights.csv')
model = pb.fit(specimens)", example$folder))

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
  python <- 1000 * reticulate::py_eval(sprintf("min(timeit.repeat(lambda: %s, number=1, repeat=7))", code))
  r <- milliseconds(calls[[code]])
  cat(sprintf("%-38s Python %4.0f ms, R %4.0f ms: %.2f of the allowance\n", code, python, r, r / (1.2 * python + 20)))
}

large <- frames[rep_len(seq_len(nrow(frames)), 120000), ]
large$path <- sprintf("images/%d.png", seq_len(nrow(large)))
both_ways <- milliseconds(function() pybiomass:::call_python("identity", list(x = large)))
cat(sprintf("120,000 rows of %d columns, to Python and back: %.0f ms\n", ncol(large), both_ways))
