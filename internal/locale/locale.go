// Package locale looks up the names of months and days, which are those of the Unicode CLDR. Only the compiler links
// them: a binary is given the few that its definition asks for.
package locale

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-playground/locales"
	"github.com/go-playground/locales/bg"
	"github.com/go-playground/locales/ca"
	"github.com/go-playground/locales/cs"
	"github.com/go-playground/locales/da"
	"github.com/go-playground/locales/de"
	"github.com/go-playground/locales/de_AT"
	"github.com/go-playground/locales/el"
	"github.com/go-playground/locales/es"
	"github.com/go-playground/locales/et"
	"github.com/go-playground/locales/fi"
	"github.com/go-playground/locales/fr"
	"github.com/go-playground/locales/hr"
	"github.com/go-playground/locales/hu"
	"github.com/go-playground/locales/id"
	"github.com/go-playground/locales/it"
	"github.com/go-playground/locales/lt"
	"github.com/go-playground/locales/lv"
	"github.com/go-playground/locales/nb"
	"github.com/go-playground/locales/nl"
	"github.com/go-playground/locales/nn"
	"github.com/go-playground/locales/pl"
	"github.com/go-playground/locales/pt"
	"github.com/go-playground/locales/pt_PT"
	"github.com/go-playground/locales/ro"
	"github.com/go-playground/locales/ru"
	"github.com/go-playground/locales/sk"
	"github.com/go-playground/locales/sl"
	"github.com/go-playground/locales/sv"
	"github.com/go-playground/locales/tr"
	"github.com/go-playground/locales/uk"
)

var translators = map[string]func() locales.Translator{
	"bg": bg.New, "ca": ca.New, "cs": cs.New, "da": da.New, "de": de.New, "de-AT": de_AT.New,
	"el": el.New, "es": es.New, "et": et.New, "fi": fi.New, "fr": fr.New, "hr": hr.New,
	"hu": hu.New, "id": id.New, "it": it.New, "lt": lt.New, "lv": lv.New, "nb": nb.New,
	"nl": nl.New, "nn": nn.New, "pl": pl.New, "pt": pt.New, "pt-PT": pt_PT.New, "ro": ro.New,
	"ru": ru.New, "sk": sk.New, "sl": sl.New, "sv": sv.New, "tr": tr.New, "uk": uk.New,
}

// Names returns the names of a language, as [spec.Spelling] holds them. The tag may add a region, as in fr-CA.
func Names(tag string) (string, error) {
	language, region, _ := strings.Cut(strings.ReplaceAll(tag, "_", "-"), "-")
	language = strings.ToLower(language)
	translator := translators[language+"-"+strings.ToUpper(region)]
	if translator == nil {
		translator = translators[language]
	}
	switch {
	case language == "en":
		return "", nil
	case translator == nil:
		return "", fmt.Errorf("there is no locale %q", tag)
	}

	t := translator()
	var months, shortMonths, days, shortDays []string
	for month := time.January; month <= time.December; month++ {
		months, shortMonths = append(months, t.MonthWide(month)), append(shortMonths, t.MonthAbbreviated(month))
	}
	for i := range time.Weekday(7) {
		day := (time.Monday + i) % 7
		days, shortDays = append(days, t.WeekdayWide(day)), append(shortDays, t.WeekdayAbbreviated(day))
	}
	if language == "de" {
		shortMonths = germanMonths(months)
	}
	var lists []string
	for _, list := range [][]string{months, shortMonths, days, shortDays} {
		lists = append(lists, strings.Join(list, ","))
	}
	return strings.Join(lists, ";"), nil
}

// germanMonths shortens months as data files do, to three letters. The library has only the forms of running text,
// such as "Sept.", which are still read. Excel has a March of its own.
func germanMonths(months []string) (short []string) {
	for _, month := range months {
		short = append(short, string([]rune(month)[:3]))
	}
	short[time.March-1] += "|Mrz"
	return short
}

// Tags lists the locales.
func Tags() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq([]string{"en"}, maps.Keys(translators))))
}
