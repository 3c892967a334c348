;; A map that is never changed, only rebuilt: each update copies a path through a binary trie.

(define depth 17)
(define size (expt 2 depth))

(define (update trie key level change)
  (if (= level 0)
      (change trie)
      (let ((even (and trie (car trie))) (odd (and trie (cdr trie))))
        (if (= (remainder key 2) 0)
            (cons (update even (quotient key 2) (- level 1) change) odd)
            (cons even (update odd (quotient key 2) (- level 1) change))))))

(define (total trie)
  (cond ((pair? trie) (+ (total (car trie)) (total (cdr trie))))
        (trie trie)
        (else 0)))

(define (next-random seed) (modulo (* seed 48271) 2147483647))

;; Adds each of 1 to 400,000 to the entry for a random key, so the total is known.
(let loop ((i 1) (seed 1) (trie #f))
  (if (<= i 400000)
      (loop (+ i 1)
            (next-random seed)
            (update trie (modulo seed size) depth (lambda (old) (+ (or old 0.0) i))))
      (begin (display (total trie)) (newline))))
