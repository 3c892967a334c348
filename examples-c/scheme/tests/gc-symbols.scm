;; Symbols stay unique while their table grows and they move.
(define (show x) (write x) (newline))

(define (name i) (string->symbol (string-append "s" (number->string i))))
(define (names n) (do ((i 0 (+ i 1)) (l '() (cons (name i) l))) ((= i n) l)))
(define earlier (names 350))
(show (list (equal? earlier (names 350)) (eq? (car earlier) 's349)))
