;; Finalizers run once each, only when asked for, and on whole objects that they may revive.
;; A stale word on the C stack may keep a few dead objects, so this asks only that most go.
(define (show x) (write x) (newline))
(define (tabulate n f) (do ((i (- n 1) (- i 1)) (l '() (cons (f i) l))) ((< i 0) l)))
(define (all? good? l) (not (memq #f (map good? l))))
(define (name i) (string->symbol (string-append "n" (number->string i))))

(define revived '())
(define notes (make-weak-table))
(define (revive object)
  (vector-set! object 3 (cons 'revived (vector-ref object 3)))
  (set! revived (cons object revived)))
(define (mark object) (vector-set! object 3 (cons 'marked (vector-ref object 3))))

;; Each object is a cycle, and holds the only reference to its symbol.
(define (watched i)
  (let ((object (vector i (name i) #f '())))
    (vector-set! object 2 object)
    (weak-table-set! notes object (list i))
    (register-finalizer! object revive)
    (register-finalizer! object mark)
    object))

(define kept (watched 50))
(define boxes (list->vector (tabulate 50 (lambda (i) (make-weak-box (watched i))))))
(collect)
(show revived)
(show (= (run-finalizers) (* 2 (length revived))))
(show (list (> (length revived) 40) (memq kept revived)))

(define (number object) (vector-ref object 0))
(define (check good?) (show (all? good? revived)))
(check (lambda (object) (eq? (vector-ref object 1) (name (number object)))))
(check (lambda (object) (equal? (weak-table-ref notes object) (list (number object)))))
(check (lambda (object) (not (weak-box-value (vector-ref boxes (number object))))))
(check (lambda (object) (equal? (vector-ref object 3) '(revived marked))))

(define finalized (map number revived))
(set! revived '())
(collect)
(run-finalizers)
(check (lambda (object) (not (memv (number object) finalized))))
