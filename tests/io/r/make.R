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

# R keeps these as numbers until they are used, so they are saved before they are written.
d <- data.frame(whole = as.character(c(1L, NA, 100000L, -3L, 0L, 7L, 8L)),
                real = as.character(c(0.1 + 0.2, NA, 1e5, 1 / 3, 123456.7, 1e-4, 1e15)),
                odd = I(as.character(c(NaN, NA, Inf, -Inf, -0, 1234567890123456, 2))))
saveRDS(d, "as_character.rds")
write.csv(d, "as_character.csv", row.names = FALSE)

d <- data.frame(x = 1:4, y = c(0, 1, 0, 1))
# A family of our own making keeps R's code out of the file. Its argument is never evaluated.
family <- function(link) list(linkfun = compiler::cmpfun(function(mu) for (i in mu) print(i + 1)))
model <- glm(y ~ x, binomial, d)
model$family <- family(logit)
counts <- table(d$y)
odds <- list(as.raw(1:3), new.env(), sum, new("externalptr"), baseenv(), asNamespace("stats"),
             as.environment("package:stats"), 1i, "\xff", setClass("A", list(x = "numeric"))(x = 1))
twice <- data.frame(a = 1, a = 2, check.names = FALSE)
last <- data.frame(z = c("a", "b"))
objects <- c("model", "counts", "d", "odds", "twice", "last")
save(list = objects, file = "session.RData")
save(list = objects, file = "session_v2.RData", version = 2)
