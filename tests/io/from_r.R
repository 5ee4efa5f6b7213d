# Tables and arguments cross between R and Python unchanged. tests/test_docs.py runs this.
cl <- reticulate::import("cuelearn")
pd <- reticulate::import("pandas")

every <- data.frame(
  double = c(0.1, NA, Inf), integer = c(1L, NA, -3L), text = c("Zo\u00eb", NA, "NA"),
  factor = factor(c("u", NA, "v"), c("v", "u", "unused")),
  ordered = ordered(c("low", NA, "high"), c("low", "high")),
  logical = c(TRUE, NA, FALSE), nothing = NA
)
stopifnot(identical(cl$read_table(every), every))
stopifnot(identical(dim(cl$read_table(every[0, ])), c(0L, 7L)))
rownames(every) <- c("a", "b", "c")
stopifnot(identical(cl$read_table(every), every))
stopifnot(identical(pd$Series(list(a = 1, b = 2)), c(a = 1, b = 2)))
stopifnot(identical(pd$Series(list(2^40), dtype = "int64"), 2^40))

cl$write_table(every, "every.xlsx")
stopifnot(identical(cl$read_table("every.xlsx", sheet = 0)$integer, c(1, NA, -3)))

# A missing answer is not scored, whatever the type of its column, and times order the trials.
model <- cl$category$Sustain()
losses <- sapply(list(identity, as.double, as.logical, as.character, factor), function(type) {
  table <- data.frame(x = c(1L, 2L, NA, 1L), right = type(c(1L, 0L, 1L, 1L)))
  table$said <- type(c(1L, NA, 0L, 1L))
  table$time <- as.POSIXct("2020-01-01", tz = "UTC") + 1:4
  trials <- cl$category$Trials$from_frame(table[4:1, ], "x", "right", response = "said", order = "time")
  scored <- cl$fit(model, trials, list(), lapse = 0.1, seed = 1)$predict()
  stopifnot(nrow(scored) == 3, scored$p_response[3] == 0.5)
  sum(scored$loss)
})
stopifnot(diff(range(losses)) < 1e-12)

trials <- cl$category$studies$shepard(n_learners = 1, n_blocks = 1, types = 1)
refusal <- tryCatch(
  with(cl$use_threads(2), cl$fit(model, trials, "d", function(p) 0)),
  error = conditionMessage
)
stopifnot(grepl("use_threads(1)", refusal, fixed = TRUE))
