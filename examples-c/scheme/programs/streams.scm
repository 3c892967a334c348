;; The sieve of Eratosthenes on lazy streams: a closure and two pairs for each step, and a
;; mutation each time that a tail is forced.

(define (stream-cons head compute-tail) (cons head (cons #f compute-tail)))

(define (stream-tail stream)
  (let ((promise (cdr stream)))
    (unless (car promise)
      (set-cdr! promise ((cdr promise)))
      (set-car! promise #t))
    (cdr promise)))

(define (integers-from n) (stream-cons n (lambda () (integers-from (+ n 1)))))

(define (without-multiples prime stream)
  (if (= (remainder (car stream) prime) 0)
      (without-multiples prime (stream-tail stream))
      (stream-cons (car stream) (lambda () (without-multiples prime (stream-tail stream))))))

(define (sieve stream)
  (stream-cons (car stream)
               (lambda () (sieve (without-multiples (car stream) (stream-tail stream))))))

(define (nth-prime n)
  (do ((i 1 (+ i 1)) (primes (sieve (integers-from 2)) (stream-tail primes)))
      ((= i n) (car primes))))

(display (map nth-prime '(1000 2000 3000)))
(newline)
