;; Tail calls take no stack, and other calls can nest a million deep.
(define (show x) (write x) (newline))

(define (depth n) (if (= n 0) 0 (+ 1 (depth (- n 1)))))
(show (depth 1000000))

;; More calls than the stack has room for.
(define (ping n) (cond ((= n 0) 'done) (else (and #t (pong n 1)))))
(define (pong n step) (or #f (when #t (let ((m (- n step))) (ping m)))))
(show (ping 9000000))
