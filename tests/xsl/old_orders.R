# Makes old_orders.RData, in the form that XSLmodels used before xslData.
objs <- rbind(c(1, 2), c(2, 3), c(1, 3))
orders <- list(
  "201" = list(
    test = list(trials = list(list(word = 2, objs = c(1, 2)), list(word = 1, objs = c(3, 1)))),
    train = list(words = rbind(c(1, 2), c(2, 3), c(1, NA)), objs = objs),
    Nsubj = 12L, Condition = "2x2", HumanItemAcc = c(0.5, 0.75)
  ),
  frames = list(
    train = list(words = data.frame(w = factor(c("a", "b", "a"))), objs = as.data.frame(objs)),
    Nsubj = NA_integer_, HumanItemAcc = numeric(0), HumanAcc = 0.4
  )
)
save(orders, file = "old_orders.RData")
