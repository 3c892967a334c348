;; Weak boxes follow what lives and let go of the rest, symbols included.
;; A stale word on the C stack may keep a few dead objects, so this asks only that most go.
(define (show x) (write x) (newline))
(define (tabulate n f) (do ((i (- n 1) (- i 1)) (l '() (cons (f i) l))) ((< i 0) l)))
(define (few-left? boxes) (< (length (filter weak-box-value boxes)) 10))
(define (name i) (string->symbol (string-append "unused-" (number->string i))))

(define kept (tabulate 50 list))
(define to-kept (map make-weak-box kept))
(define to-dropped (tabulate 50 (lambda (i) (make-weak-box (vector i)))))
(define to-symbols (tabulate 50 (lambda (i) (make-weak-box (name i)))))
(define to-constants (map make-weak-box (list 0 7 #\a #f '() 'quoted)))
(collect)
(show (not (memq #f (map (lambda (box x) (eq? (weak-box-value box) x)) to-kept kept))))
(show (list (few-left? to-dropped) (few-left? to-symbols)))
(show (map (lambda (box) (weak-box-value box 'gone)) to-constants))
(show (car (memq 'gone (map (lambda (box) (weak-box-value box 'gone)) to-dropped))))
(show (list (name 3) (eq? (name 3) (name 3))))
