;; Weak tables and boxes as plain data types, while every key is alive.
(define (show x) (write x) (newline))

(define table (make-weak-table))
(define box (make-weak-box table))
(show (list table box (weak-table? table) (weak-table? box) (weak-box? box) (weak-box? car)))
(show (list (procedure? table) (vector? table) (pair? box) (equal? table (make-weak-table))))

(define keys (list 0 1 -1 #f '() #\a 'name "text" (list 1) (vector) 1.5 car show table))
(for-each (lambda (key) (weak-table-set! table key 'old)) keys)
(for-each (lambda (key) (weak-table-set! table key (list key))) keys)
(weak-table-set! table 2 0)
(collect)
(show (weak-table-count table))
(show (equal? (map (lambda (key) (car (weak-table-ref table key))) keys) keys))
(show (map (lambda (key) (weak-table-ref table key 'absent)) (list 2 3 (list 1))))
(show (weak-table-ref table 3))
