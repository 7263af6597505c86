use super::personal::{assert_all_pass, assert_finds};

#[test]
fn addresses_are_found_in_the_forms_of_five_countries() {
    assert_finds(
        "address",
        "
Bitte an «Gärtnerweg 14, 60322 Frankfurt am Main» schicken.
«Karl-Marx-Str. 112a⏎Hinterhaus, 2. Stock links⏎04275 Leipzig»
Sie wohnt in der «Lindenstraße 5».
{'strasse':'Birkenhain','hausnummer':'«9b»','ort':'Kiel'}
{'street': 'Elm Row', 'houseNumber': «41»}
Straße: Birkenhain⏎Haus-Nr.: «9»⏎Ort: Kiel
strasse;hausnr;ort⏎Birkenhain;«9»;Kiel
«Hauptstr.5, 01067 Dresden»
«hauptstrasse 5 b, 83646 bad» ist falsch
«Berliner Allee 12-14, D-40212 Düsseldorf»
«An der Alster 3, 20099 Hamburg»
«Am Anger 7 in 83646 Bad Tölz»
Neue Anschrift: «Im Winkel 4»
wohnhaft «Marienplatz 8»
«Goetheplatz 3 in Leipzig»
«Lindenstraße\u{a0}5,\u{a0}50674\u{a0}Köln»
«Lindenstraße 5<br>50674 Köln»
«Mariahilfer Straße 45/2/17, 1060 Wien»
«Neubaugasse 3/Top 7, A-1070 Wien»
«1010 Wien, Fleischmarkt 12»
«Oberdorf 12, 6020 Innsbruck»
«Bahnhofstrasse 21, 9000 St. Gallen»
«Chemin des Vignes 12, 1009 Pully»
«Via San Gottardo 8, 6900 Lugano»
«12 rue de la Servette, 1202 Genève»
«221B Baker Street, London NW1 6XE»
«Flat 2, 14 Mill Close⏎Leeds⏎LS6 2AB»
«7 high street, oxford ox1 4bh»
«3 The Maltings, Ely, CB7 4DA»
She lives at «48 Orchard Way» now.
send it to «19 Elm Road» please
«1420 N Maple Ave., Apt 4B, Springfield, IL 62704-1234»
«350 5th Avenue, New York, NY 10118»
«770 Heron Glen⏎Ely⏎CB7 4DA»
Flat «3B, Heron House, Ely CB7 4DA»
«Goethering 04, 49074 Osnabrück»
«Flat 7⏎Heron House⏎Ely⏎CB7 4DA»
«PO Box 412, Boise, ID 83701»
write to «P.O. Box 5521» instead
«Postfach 10 23 45, 60323 Frankfurt»
«Case postale 55, 1211 Genève»
«Straße des 17. Juni 135, 10623 Berlin»
Anschrift: «Platz der Einheit 4»
«Q7 24, 68161 Mannheim»
Neue Adresse: «Oberdorf 12»
Lieferanschrift: «Kochgasse 5312»
«Sonnenhang 7 in Passau»
«Rebgässli 4, Uster»
She lives at «14 Kingsway» now.
«92 Maple Knoll Apt. 3» is hers
«1200 Larkin Cove Suite 400»
«55 W 25th St, Apt 12C»
«Flat 3, 27 Albion Wharf»
«742 Evergreen Ter, Springfield, OR»
«8 Mill Close, Leeds»
«1600 Pennsylvania Avenue NW»
«221 Tanner Crossing⏎Portland⏎Oregon⏎97201»
«The Old Rectory⏎Church Road⏎Bath⏎BA1 5TT»
her postcode is «SW1A 2AA»
PSC «1234, Box 5678⏎APO AE 09012»
she moved to «5 rue du Lac»
«Steinweg 2/6, 8506 Mautern an der Donau»
ab Mai im «Birnbaumweg 4»
«Stationsstrasse 9, 8306 Brüttisellen»
«77 Cedar Dr, Austin, Texas 78701»
",
    );
}

#[test]
fn numbered_places_and_counted_things_are_no_addresses() {
    assert_all_pass(
        "
Hausnummer: 10 Zeichen sind erlaubt.
Parkplatz 14 und Arbeitsplatz 3 sind frei, Fertigungsstraße 2 steht.
Halle 3, 2500 Teile; Woche 3, 12000 Besucher; Monitoring 2, 1500 Alarme
Vertriebsweg 10 ist in SAP angelegt, vorweg 3 Punkte.
Das Büro in der Industriestraße 5 bleibt zu.
Wir sind auf Platz 3, 1200 Stimmen fehlen. Im Januar 12 Tickets.
Das ist der richtige Weg. 3 Teams machen mit.
See the 2027 Product Road Map and 3 Wall Street analysts.
We keep 2 Google Drive folders, 4 lanes on the road
January 5, 2027 Berlin
Die Adresse im Feld 3 wird abgeschnitten. Address: An IPv4 host
Wir sperren die Hauptstraße 3 Tage lang.
Budget 2, 5000 Euro; Posten 3, 1500 Kapital
Siehe zur Lieferadresse Ticket 12, zur Anschrift Auftrag 471.
The address is 32 bytes long. We run 3 Regression Test Suite 2 jobs.
Siehe Anhang 3, Postfach 2 ist voll, PO 4711 Box 3.
Adresse geändert in 12 Fällen, 3000 Kunden informiert
",
    );
}
