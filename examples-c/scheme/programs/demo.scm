;; Three kinds of lifetime at once: a tree that lasts the whole run, a ring of lists that each
;; last a while, and a flood of trees, closures and flonums that die at once.

(define (report label result)
  (display label)
  (display ": ")
  (display result)
  (newline))

(define (make-tree depth)
  (if (= depth 0)
      (cons '() '())
      (cons (make-tree (- depth 1)) (make-tree (- depth 1)))))

(define (count-nodes tree)
  (if (null? (car tree))
      1
      (+ 1 (count-nodes (car tree)) (count-nodes (cdr tree)))))

(define (range from to)
  (do ((i (- to 1) (- i 1)) (numbers '() (cons i numbers))) ((< i from) numbers)))

(define (sum-over rounds term)
  (do ((i 0 (+ i 1)) (sum 0 (+ sum (term i)))) ((= i rounds) sum)))

(define lasting-tree (make-tree 18))

(report "nodes in short-lived trees"
        (sum-over 5000 (lambda (i) (count-nodes (make-tree 10)))))

(define ring (make-vector 1000 '()))

(report "pairs dropped from the ring"
        (sum-over 50000
                  (lambda (i)
                    (let* ((place (modulo i 1000))
                           (dropped (vector-ref ring place)))
                      (vector-set! ring place (reverse (range 0 100)))
                      (length dropped)))))

(define (scale-by factor) (lambda (x) (* x factor)))

(report "sum of boxed numbers"
        (sum-over 50000
                  (lambda (i) (apply + (map (scale-by (* i 0.5)) (range 0 100))))))

(report "nodes in the lasting tree" (count-nodes lasting-tree))
