# Makes the R files that the tests read. Run it in this folder.
d <- data.frame(Word = iconv(c("\u00e9", "NA", NA), "UTF-8", "latin1"), n = c(1L, NA, 3L),
                kind = factor(c("b", NA, "a")), ok = c(TRUE, NA, FALSE),
                day = as.Date("2020-01-01") + 1:3)
d$z <- scale(1:3)
d$cues <- list(c("a", "b"), "c", character())
saveRDS(structure(d, class = c("tbl_df", "tbl", "data.frame")), "tibble.rds")

m <- matrix(1:4, 2, dimnames = list(c("a", "b"), c("A", "B")))
f <- function(x) x + 1
fitted <- lm(n ~ z, d)
save(f, d, fitted, m, file = "workspace.RData", compress = "xz")
