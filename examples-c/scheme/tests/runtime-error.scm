;; What was printed before an error comes first, and nothing runs after it.
(display "before")
(newline)
(error "no such account:" 'alice "savings" '(1 2))
(display "after")
