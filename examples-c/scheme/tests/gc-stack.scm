;; Objects that only the VM's stack, or a primitive at work, refers to.
(define (show x) (write x) (newline))

(define (nest n)
  (if (= n 0)
      0
      (let ((mine (list n (* n 1.0))) (get (lambda () n)))
        (+ (nest (- n 1)) (car mine) (cadr mine) (get)))))
(show (nest 150))

(define (range n) (if (= n 0) '() (cons (* n 1.0) (range (- n 1)))))
(show (apply + (append (range 60) (reverse (range 60)) (range 60))))
(show (apply (lambda (first . rest) (+ first (apply + rest))) (range 60)))
(show (vector (list 1) (string-append "a" "b") (cons (list 2) (list 3))))

;; What a finished call left in its registers must not be scanned again.
(define (litter) (let ((a (list 1)) (b (list 2)) (c (list 3))) 0))
(show (do ((i 0 (+ i 1)) (l '() (cons (litter) l))) ((= i 30) (length l))))
