<?xml version="1.0" encoding="UTF-8"?>
<companies>
  <company>
    <company-id>007</company-id>
    <name lang="ru">Три сугроба</name>
    <name lang="en">Three Snowdrifts</name>
    <address lang="ru">Казань, улица Баумана, 5</address>
    <country lang="ru">Россия</country>
    <coordinates><lon>49.12</lon><lat>55.79</lat></coordinates>
    <phone><number>+7 (843) 000-12-34</number><type>phone</type></phone>
    <phone><number>+7 (843) 000-12-35</number><type>fax</type><info/></phone>
    <url>https://sugroby.example</url>
    <rubric-id>184106390</rubric-id>
    <actualization-date>1711724300</actualization-date>
    <feature-boolean name="internet" value="1"/>
  </company>
</companies>
