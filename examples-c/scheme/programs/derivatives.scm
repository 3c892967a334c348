;; Symbolic differentiation without simplification: expressions swell, and all of them die young.

(define (derive term)
  (cond ((pair? term)
         (let ((left (cadr term)) (right (caddr term)))
           (if (eq? (car term) '+)
               (list '+ (derive left) (derive right))
               (list '+ (list '* (derive left) right) (list '* left (derive right))))))
        ((eq? term 'x) 1)
        (else 0)))

(define (evaluate term x)
  (cond ((pair? term)
         (let ((left (evaluate (cadr term) x)) (right (evaluate (caddr term) x)))
           (if (eq? (car term) '+) (+ left right) (* left right))))
        ((eq? term 'x) x)
        (else term)))

;; (x + 1)(x + 2)(x + 3)(x + 4), whose third derivative is 24x + 60.
(define polynomial '(* (* (+ x 1) (+ x 2)) (* (+ x 3) (+ x 4))))

(define (third-derivative) (derive (derive (derive polynomial))))

(do ((i 0 (+ i 1))
     (result #f (third-derivative)))
    ((= i 30000) (display (evaluate result 10)) (newline)))
