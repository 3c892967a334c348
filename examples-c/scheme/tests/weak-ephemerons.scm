;; A value or a finalizer that refers to its own key does not keep it alive.
;; A stale word on the C stack may keep a few dead objects, so this asks only that most go.
(define (show x) (write x) (newline))
(define (tabulate n f) (do ((i (- n 1) (- i 1)) (l '() (cons (f i) l))) ((< i 0) l)))

(define cyclic (make-weak-table))
(define (add-cycle i)
  (let ((key (list i)))
    (weak-table-set! cyclic key (vector key))
    (register-finalizer! key (lambda (dead) (if (not (eq? dead key)) (error "wrong object"))))))
(tabulate 50 add-cycle)
(collect)
(show (> (run-finalizers) 40))
(collect)
(show (< (weak-table-count cyclic) 10))

;; Each value is the next key, so the first key holds them all.
(define chain (make-weak-table))
(define (prepend next i) (let ((key (list i))) (weak-table-set! chain key next) key))
(define first (fold-left prepend #f (tabulate 50 +)))
(collect)
(show (weak-table-count chain))
(show (do ((key first (weak-table-ref chain key)) (sum 0 (+ sum (car key)))) ((not key) sum)))
