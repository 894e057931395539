<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="product_reviews.xsd">
  <version>2.3</version>
  <publisher><name>Pan Shop</name><favicon>https://pans.example/icon.png</favicon></publisher>
  <reviews>
    <review>
      <review_id>41</review_id>
      <reviewer><name is_anonymous="false">Guest 1</name><reviewer_id>7</reviewer_id></reviewer>
      <review_timestamp>2024-04-21T07:07:07Z</review_timestamp>
      <title>Heavy</title>
      <content>Nothing sticks &amp; it heats evenly.</content>
      <pros><pro>Even heat</pro><pro>A long handle</pro></pros>
      <review_url type="singleton">https://pans.example/reviews/41</review_url>
      <reviewer_images><reviewer_image><url>https://pans.example/41.jpg</url></reviewer_image></reviewer_images>
      <ratings><overall min="1" max="10">8</overall></ratings>
      <products><product><product_name>Iron pan</product_name><product_url>https://pans.example/pan</product_url></product></products>
    </review>
  </reviews>
</feed>
