;; A syntax error names its line, and stops the file before any of it runs.
(display "a string
of two lines")
#| a comment
   of two lines |#
(let ((x 1)
      (y))
  x)
