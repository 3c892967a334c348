;; An entry lasts as long as its key, while the table grows and the keys move.
;; A stale word on the C stack may keep a few dead objects, so this asks only that most go.
(define (show x) (write x) (newline))
(define (tabulate n f) (do ((i (- n 1) (- i 1)) (l '() (cons (f i) l))) ((< i 0) l)))

(define table (make-weak-table))
(define (add i) (let ((key (list i))) (weak-table-set! table key (vector i)) key))
(define kept (tabulate 50 (lambda (i) (add (- i)) (add i))))
(collect)
(show (<= 50 (weak-table-count table) 59))
(show (apply + (map (lambda (key) (vector-ref (weak-table-ref table key) 0)) kept)))
(for-each (lambda (i) (set-car! (list-tail kept i) #f)) (tabulate 50 +))
(collect)
(show (< (weak-table-count table) 10))
