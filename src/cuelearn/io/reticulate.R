# Exact conversions of tables between R and pandas. reticulate.py says why they are needed.
local({
  python <- function() reticulate::import("cuelearn.io.reticulate")
  register <- function(generic, class, method) {
    registerS3method(generic, class, method, envir = asNamespace("reticulate"))
  }

  column <- function(part) {
    values <- part$values
    result <- switch(part$kind,
      list = I(as.list(values)),
      time = as.POSIXct(as.double(values), origin = "1970-01-01", tz = "UTC"),
      character = as.character(part$labels)[as.integer(values)],
      factor = ,
      ordered = {
        labels <- as.character(part$labels)
        factor(labels[as.integer(values)], labels, ordered = part$kind == "ordered")
      },
      as.vector(values, part$kind)
    )
    result[as.integer(part$missing)] <- NA
    result
  }

  reticulate::register_class_filter(function(classes) {
    table <- grepl("^pandas\\.(core\\.frame\\.|core\\.series\\.)?(DataFrame|Series)$", classes)
    if (any(table)) c("cuelearn.table", classes) else classes
  })

  register("py_to_r", "cuelearn.table", function(x) {
    parts <- python()$parts(x)
    columns <- lapply(parts$columns, column)
    if (inherits(x, c("pandas.Series", "pandas.core.series.Series"))) {
      return(stats::setNames(columns[[1]], unlist(parts$rows)))
    }
    rows <- if (length(parts$rows)) parts$rows else seq_len(parts$n)
    structure(columns, names = as.character(parts$names), row.names = rows, class = "data.frame")
  })

  # Newer versions of reticulate keep NA if they are asked to. Older ones need the method below.
  options(reticulate.pandas_use_nullable_dtypes = TRUE)
  usual <- utils::getS3method("r_to_py", "data.frame", envir = asNamespace("reticulate"))
  register("r_to_py", "data.frame", function(x, convert = FALSE) {
    if (!reticulate::py_numpy_available(TRUE)) { # times need arrays, so they go as text
      times <- vapply(x, inherits, NA, "POSIXt")
      x[times] <- lapply(x[times], format, "%Y-%m-%dT%H:%M:%OS6Z", tz = "UTC")
    }
    frame <- usual(x, convert)
    for (name in names(x)) {
      if (inherits(x[[name]], c("integer", "logical", "character")) && anyNA(x[[name]])) {
        python()$with_gaps(frame, name, which(is.na(x[[name]])))
      }
    }
    frame
  })

  # Some versions in between do neither, and would turn a missing response into a wrong one.
  if (!grepl("<NA>", reticulate::import_builtins()$repr(data.frame(a = c(TRUE, NA))))) {
    stop("this version of reticulate loses NA; update it with install.packages('reticulate')")
  }
  NULL # what this file ends with goes back to Python
})
