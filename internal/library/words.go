package library

import (
	"hash/fnv"
	"iter"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A term is the hash of a word's stem. Sorted, terms compare quickly and always in one order.
type term uint64

// A set is sorted, and holds no term twice.
type set []term

// A bag is a set with counts.
type bag struct {
	terms  set
	counts []int
	size   int
}

var stopWords = func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(`a an and are as at be been but by can do does for from has have how if in into is it its
		of on or so than that the their them then there these they this those to use was were what when which will with you your`) {
		words[word] = true
	}
	return words
}()

// words yields the words of a text, in lowercase and without accents, and the
// parts of names such as move_to_pose.
func words(text string) iter.Seq[string] {
	text = strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(text))
	return strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// stem makes one word of grasps, grasped and grasping. It need not be a real one.
func stem(word string) string {
	for _, ending := range []string{"s", "ing", "ed", "ly", "e"} {
		if rest, has := strings.CutSuffix(word, ending); has && len(rest) >= 3 {
			word = rest
		}
	}
	if n := len(word); n > 3 && word[n-1] == word[n-2] { // slipp
		return word[:n-1]
	}
	return word
}

func termOf(word string) term {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(stem(word)))
	return term(hash.Sum64())
}

func termsOf(texts ...string) (terms []term) {
	for _, text := range texts {
		for word := range words(text) {
			if !stopWords[word] {
				terms = append(terms, termOf(word))
			}
		}
	}
	return terms
}

func newSet(terms []term) set {
	slices.Sort(terms)
	return slices.Compact(terms)
}

func newBag(terms []term) bag {
	slices.Sort(terms)
	b := bag{size: len(terms)}
	for i, t := range terms {
		if i == 0 || t != terms[i-1] {
			b.terms, b.counts = append(b.terms, t), append(b.counts, 0)
		}
		b.counts[len(b.counts)-1]++
	}
	return b
}

// shared yields the places, in each set, of the terms that both hold.
func (a set) shared(b set) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i, j := 0, 0; i < len(a) && j < len(b); {
			switch {
			case a[i] < b[j]:
				i++
			case a[i] > b[j]:
				j++
			case !yield(i, j):
				return
			default:
				i, j = i+1, j+1
			}
		}
	}
}

// likeness is Dice's coefficient: 0 for sets that share nothing, 1 for the same.
func (a set) likeness(b set) float64 {
	both := 0
	for range a.shared(b) {
		both++
	}
	return 2 * float64(both) / float64(max(1, len(a)+len(b)))
}
