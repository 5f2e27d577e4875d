/// A track's language, which files name in several ways: `ger`, `deu`, `de` and `de-AT` are all German.
package struct LanguageTag: Hashable, Sendable {
    /// The shortest form, as BCP 47 wants it, with any region or script after it.
    package let text: String

    /// Nil if the text names no language.
    package init?(_ written: String) {
        let parts = written.trimmed.split { $0 == "-" || $0 == "_" }
        let isWellFormed = parts.allSatisfy {
            $0.count <= 8 && $0.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber) }
        }
        guard isWellFormed, let code = parts.first?.lowercased(), (2...3).contains(code.count), code != "und" else {
            return nil
        }
        let shortest = Self.spellings(of: code).first ?? code
        text = ([shortest] + parts.dropFirst().map(String.init)).joined(separator: "-")
    }

    /// The language alone, in the three letters that MP4 stores; nil for an unknown code of two.
    package var threeLetters: String? {
        let code = String(text.prefix { $0 != "-" })
        return code.count == 3 ? code : Self.spellings(of: code).dropFirst().first
    }

    private static func spellings(of code: String) -> [String] {
        let rows = table.split(whereSeparator: \.isWhitespace).lazy.map { $0.split(separator: ":").map(String.init) }
        return rows.first { $0.contains(code) } ?? []
    }

    /// ISO 639-1, then 639-2/T, and then 639-2/B where that differs.
    private static let table = """
        aa:aar ab:abk ae:ave af:afr ak:aka am:amh an:arg ar:ara as:asm av:ava ay:aym az:aze ba:bak be:bel bg:bul bh:bih
        bi:bis bm:bam bn:ben bo:bod:tib br:bre bs:bos ca:cat ce:che ch:cha co:cos cr:cre cs:ces:cze cu:chu cv:chv
        cy:cym:wel da:dan de:deu:ger dv:div dz:dzo ee:ewe el:ell:gre en:eng eo:epo es:spa et:est eu:eus:baq fa:fas:per
        ff:ful fi:fin fj:fij fo:fao fr:fra:fre fy:fry ga:gle gd:gla gl:glg gn:grn gu:guj gv:glv ha:hau he:heb hi:hin
        ho:hmo hr:hrv ht:hat hu:hun hy:hye:arm hz:her ia:ina id:ind ie:ile ig:ibo ii:iii ik:ipk io:ido is:isl:ice it:ita
        iu:iku ja:jpn jv:jav ka:kat:geo kg:kon ki:kik kj:kua kk:kaz kl:kal km:khm kn:kan ko:kor kr:kau ks:kas ku:kur
        kv:kom kw:cor ky:kir la:lat lb:ltz lg:lug li:lim ln:lin lo:lao lt:lit lu:lub lv:lav mg:mlg mh:mah mi:mri:mao
        mk:mkd:mac ml:mal mn:mon mr:mar ms:msa:may mt:mlt my:mya:bur na:nau nb:nob nd:nde ne:nep ng:ndo nl:nld:dut
        nn:nno no:nor nr:nbl nv:nav ny:nya oc:oci oj:oji om:orm or:ori os:oss pa:pan pi:pli pl:pol ps:pus pt:por qu:que
        rm:roh rn:run ro:ron:rum ru:rus rw:kin sa:san sc:srd sd:snd se:sme sg:sag si:sin sk:slk:slo sl:slv sm:smo sn:sna
        so:som sq:sqi:alb sr:srp ss:ssw st:sot su:sun sv:swe sw:swa ta:tam te:tel tg:tgk th:tha ti:tir tk:tuk tl:tgl
        tn:tsn to:ton tr:tur ts:tso tt:tat tw:twi ty:tah ug:uig uk:ukr ur:urd uz:uzb ve:ven vi:vie vo:vol wa:wln wo:wol
        xh:xho yi:yid yo:yor za:zha zh:zho:chi zu:zul
        """
}
