;; Old objects of every mutable kind come to hold the only reference to a young one.
(define (show x) (write x) (newline))

(define (churn n) (unless (= n 0) (cons n n) (churn (- n 1))))
(define holder (cons 0 0))
(define table (make-vector 5000 0))
(define remember (let ((kept '())) (lambda (x) (set! kept (cons x kept)) kept)))
(churn 40)

(do ((i 1 (+ i 1))) ((> i 50))
  (set-car! holder (list i))
  (set-cdr! holder (number->string i))
  (vector-set! table (* i 97) (* i 0.5))
  (remember (vector i))
  (churn 3))

(show holder)
(show (do ((i 0 (+ i 1)) (sum 0 (+ sum (vector-ref table i)))) ((= i 5000) sum)))
(show (apply + (map (lambda (v) (vector-ref v 0)) (remember #(0)))))
